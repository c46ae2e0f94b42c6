"""8-bit types, blocks and groups, against ml_dtypes's and gguf's decoding."""

import gguf
import ml_dtypes
import numpy as np
import pytest
import ulpscope
from numpy.testing import assert_array_equal

F32 = np.empty(0, np.float32)
RANDOM = np.random.default_rng(1)


def dequantise(blocks, name):
    return gguf.dequantize(np.ascontiguousarray(blocks), gguf.GGMLQuantizationType[name.upper()])


def nibbles(packed):
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(*packed.shape[:-1], -1)


@pytest.mark.parametrize(
    "dtype, count",
    [("float8_e4m3fn", 256), ("float8_e5m2", 256), ("int8", 256), ("int4", 16), ("uint2", 4)],
)
def test_every_value_of_a_narrow_type(dtype, count):
    values = np.arange(count, dtype=np.uint8).view(np.dtype(dtype))[:, None]
    one = np.ones((1, 1), np.float32 if "float" in dtype else np.int8)
    assert_array_equal(ulpscope.reference(values, one), values.astype(np.float64))


@pytest.mark.parametrize("name", ["q4_0", "q5_1", "q8_0"])
def test_blocks(name):
    x, weights = RANDOM.standard_normal((2, 9, 96), np.float32)
    blocks = gguf.quantize(weights, gguf.GGMLQuantizationType[name.upper()])
    got = x @ dequantise(blocks, name).T
    ulpscope.assert_product(x, blocks, got, op="fully_connected", types={"weights": name})
    ulpscope.assert_product(x, np.asfortranarray(blocks), got, types={"b": name})
    assert not ulpscope.compare(x, blocks, x @ weights.T, types={"b": name})
    with pytest.raises(ulpscope.Error, match="^b: "):
        ulpscope.compare(x, blocks[:, 1:], got, types={"b": name})


def test_groups():
    a = RANDOM.integers(-4, 5, (3, 40)).astype(np.float32)
    codes, zeros = (RANDOM.integers(0, 16, (k, 6), np.uint8) for k in (40, 3))
    scales = RANDOM.standard_normal((3, 6)).astype(ml_dtypes.bfloat16)

    def product(scale, zero):
        return a @ (scale * (codes.astype(np.float64) - zero))

    def spread(x, group):
        return x.astype(np.float64).repeat(group, 0)[:40]

    for options, expected in [
        (dict(scale={"b": 0.25}, zero={"b": 8}), product(0.25, 8)),
        (dict(scale={"b": np.float32(0.25)}), product(0.25, 0)),
        (dict(scale={"b": scales[0]}), product(scales[0].astype(np.float64), 0)),
        (
            dict(scale={"b": scales}, zero={"b": zeros}),
            product(spread(scales, 16), spread(zeros, 16)),
        ),
        (dict(scale={"b": scales}, group={"b": 15}), product(spread(scales, 15), 0)),
    ]:
        assert_array_equal(ulpscope.reference(a, codes, **options), expected)
        ulpscope.assert_product(a, codes, expected.astype(np.float32), types={"b": "u4"}, **options)


@pytest.mark.parametrize(
    "options, text",
    [
        (dict(scale={"b": 1}, zero={"b": 0.5}), "whole zero"),
        (dict(scale={"b": np.ones(2)}), "b.scale is float64"),
        (dict(scale={"c": 1}), "operand"),
        (dict(scale={"b": 1}, group={"b": 0}), "group"),
    ],
)
def test_a_mistake_is_named(options, text):
    with pytest.raises(ulpscope.Error, match=text):
        ulpscope.reference(np.ones((2, 2), np.float32), np.ones((2, 2), np.uint8), **options)


def test_a_suite_of_blocks():
    def right(a, b):
        return a @ dequantise(b, "q4_0").swapaxes(-1, -2)

    def wrong(a, b):
        blocks = b.reshape(len(b), -1, 18)
        scales = blocks[..., :2].copy().view(np.float16).astype(np.float32)
        return a @ (scales * (nibbles(blocks[..., 2:]) - np.float32(8))).reshape(len(b), -1).T

    options = dict(like=F32, types={"b": "q4_0"}, requires="m <= 3 && n <= 3 && k <= 64")
    run = ulpscope.check(right, strided=True, batch_axes=1, broadcast=True, **options)
    assert run.passed, run
    assert "wrong nibble order" in str(ulpscope.check(wrong, **options))


@pytest.mark.parametrize("op", ["gemm", "fully_connected"])
def test_a_suite_of_packed_groups(op):
    factor, k_axis = ("b", -2) if op == "gemm" else ("weights", -1)

    def function(a, b, lost=0, **fields):
        scale, zero = (
            x.astype(np.float32).repeat(4, k_axis).take(range(a.shape[-1]), k_axis)
            for x in (fields[f"{factor}_scale"], nibbles(fields[f"{factor}_zero"]))
        )
        values = scale * (nibbles(b) - zero * (1 - lost))
        return a @ (values if op == "gemm" else values.T)

    options = dict(
        like=F32,
        op=op,
        types={factor: "u4"},
        scale={factor: "f16"},
        zero={factor: "u4"},
        group={factor: 4},
        requires="m < 4 && n < 5 && k < 17"
        if op == "gemm"
        else "batch < 4 && outputs < 4 && inputs < 17",
    )
    run = ulpscope.check(function, **options)
    assert run.passed and len(run.results) > 20, run
    assert not ulpscope.check(lambda *arrays, **fields: function(*arrays, 1, **fields), **options)


def test_suites_of_8_bit_factors():
    def scaled(a, b, a_scale, b_scale):
        return (a_scale * a.astype(np.float32)) @ (b_scale * b.astype(np.float32))

    scales = {"a": "f32", "b": "f32"}
    stacks = dict(batch_axes=1, strided=True)
    for function, dtype, options in [
        (lambda a, b: a.astype(np.int32) @ b, "int8", {}),
        (lambda a, b: (a.astype(np.int32) - 3) @ b, "int8", dict(zero={"a": 3})),
        (scaled, "int8", dict(scale=scales) | stacks),
        (scaled, "float8_e4m3fn", dict(scale=scales, types={"c": "f32"})),
        (lambda a, b: a.astype("f4") @ b.astype("f4"), "float8_e5m2", dict(types={"c": "f32"})),
    ]:
        like = np.empty(0, dtype)
        run = ulpscope.check(function, like=like, requires="m < 4 && n < 4 && k < 4", **options)
        assert run.passed, run
