"""`reference`, `compare` and `run` on files that NumPy wrote."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import BROKEN_GEMM, MY_GEMM, run, ulpscope

NO_OPENCL = {"OCL_ICD_VENDORS": "/nowhere"}


def normal(*shape, seed=0):
    return np.random.default_rng(seed + sum(shape)).standard_normal(shape, dtype=np.float32)


def files(**arrays):
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return [word for name in arrays for word in (f"--{name}", f"{name}.npy")]


def compare(*more, **arrays):
    return ulpscope("compare", *files(**arrays), *more, "--json", "out.json", env=NO_OPENCL)


def reference(*more, **arrays):
    outcome = ulpscope("reference", *files(**arrays), *more, "--out", "ref.npy", env=NO_OPENCL)
    assert outcome.code == 0, outcome.err
    return np.load("ref.npy")


def in_order(a, b):
    return np.cumsum(a.astype(float)[:, :, None] * b.astype(float), axis=1)[:, -1]


def tf32(x):
    return ((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)


def truncated(x, bits):
    return (x.view(np.uint32) >> (24 - bits) << (24 - bits)).view(np.float32)


def test_the_reference_has_the_plain_loops_bits():
    a, b, c = normal(13, 301), normal(301, 17).astype(np.float16), normal(13, 17)
    got = reference("--alpha", 2, "--beta", -0.5, a=np.asfortranarray(a), b=b.astype(">f2"), c=c)
    assert got.dtype == np.float64 and np.array_equal(
        got, 2 * in_order(a, b) - 0.5 * c.astype(float)
    )
    got = reference(input=a.reshape(1, 13, 301), weights=b.T, bias=c[0])
    assert np.array_equal(got, (in_order(a, b) + c[0])[None])


def test_f16alt_weights_with_flushing():
    weights = np.array([[0x7C00, 0x3C00], [0x0001, 0x7FFF], [0x0001, 0]], np.uint16)
    x = np.array([[2.0**-110, 2.0**-130]], np.float32)
    got = reference(
        "--type", "weights=f16alt", "--round", "f32", "--flush", input=x, weights=weights
    )
    assert got.dtype == np.float32 and got.tolist() == [[2.0**-94, 0, 0]]


def test_integers_wrap_and_expand_has_two_modes():
    a = np.array([[2**31 - 1, 5]], np.int32)
    assert np.array_equal(reference(a=a, b=a.T), a @ a.T)
    x = normal(2, 3, 2, 2)
    tiled, repeated = np.tile(x, (1, 2, 1, 3)), x.repeat(2, 1).repeat(3, 3)
    assert np.array_equal(reference("--times", "1,2,1,3", input=x), tiled)
    assert np.array_equal(reference("--times", "1,2,1,3", "--mode", "repeat", input=x), repeated)
    assert compare("--times", "1,2,1,3", input=x, got=tiled).code == 0
    outcome = compare("--times", "1,2,1,3", input=x, got=repeated)
    assert outcome.code == 1 and "repeat where tile was claimed" in outcome.results[0]["reason"]


@pytest.mark.parametrize("k", [256, 4096, 32768])
@pytest.mark.parametrize("signs", ["mixed", "positive", "alternating"])
def test_f32_passes_and_tf32_fails(k, signs):
    a, b = normal(24, k), normal(k, 20)
    if signs != "mixed":
        a, b = abs(a), abs(b)
    if signs == "alternating":
        a[:, ::2] *= -1
    terms = a[:, :, None] * b
    lanes = terms.reshape(24, -1, 8, 20).cumsum(axis=1)[:, -1].sum(axis=1)
    for got in (a @ b, terms.cumsum(axis=1)[:, -1], terms[:, ::-1].cumsum(axis=1)[:, -1], lanes):
        outcome = compare(a=a, b=b, got=got)
        assert outcome.code == 0, outcome.out
        assert "smallest error that this data could have shown" in outcome.out
    outcome = compare(a=a, b=b, got=tf32(a) @ tf32(b))
    assert outcome.code == 1 and "about 11 bits" in outcome.results[0]["reason"]
    assert compare("--inputs", "tf32", a=a, b=b, got=tf32(a) @ tf32(b)).code == 0


@pytest.mark.parametrize(
    "mistake, cause",
    [
        (lambda a, b: a @ b.T, "b is transposed"),
        (lambda a, b: a.T @ b, "a is transposed"),
        (lambda a, b: (a @ b).T, "the output is transposed"),
        (lambda a, b: b @ a, "the factors are swapped"),
        (lambda a, b: a @ b / 8, "the sums are scaled by 0.125"),
        (lambda a, b: a @ b * 0.99, "the sums are scaled by 0.99"),
        (lambda a, b: np.maximum(a @ b, 0), "negative outputs are zero"),
        (lambda a, b: a[:, :60] @ b[:60], "the terms from k = 60 on are lost"),
        (lambda a, b: truncated(a, 8) @ truncated(b, 8), "inputs are cut to about 8 bits"),
        (lambda a, b: normal(64, 64, seed=2), None),
        (lambda a, b: np.tanh(a @ b), None),
    ],
)
def test_a_mistake_gets_its_own_name_or_none(mistake, cause):
    a, b = normal(64, 64), normal(64, 64, seed=1)
    (result,) = compare(a=a, b=b, got=mistake(a, b)).results
    assert result["status"] == "fail"
    assert result["cause"].startswith(cause) if cause else "cause" not in result


def test_a_vector_is_one_column():
    a, v, c = normal(9, 70), normal(70), normal(9)
    assert np.array_equal(reference(a=a, b=v), in_order(a, v[:, None])[:, 0])
    assert compare("--beta", 1, a=a, b=v, c=c, got=a @ v + c).code == 0
    assert compare(a=v, b=v, got=v @ v).code == 0
    assert compare(a=a, b=v, got=a @ v + c).code == 1
    assert "/n=1/k=70/" in run(MY_GEMM, more=files(b=v)).results[0]["case"]


def test_metrics_agree_with_numpy():
    a, b = normal(70, 90), normal(90, 300)
    got, exact = a @ b, in_order(a, b)
    ulps = abs(got - exact) / 2.0 ** (np.floor(np.log2(abs(exact))) - 23)
    (result,) = compare(a=a, b=b, got=np.asfortranarray(got)).results
    assert result["max_ulp"] == ulps.max()
    assert result["max_rel"] == abs((got - exact) / exact).max()
    assert result["ulp"]["rms"] == pytest.approx(np.sqrt((ulps**2).mean()))
    assert 1 <= result["ulp"]["p90"] / np.quantile(ulps, 0.9, method="inverted_cdf") <= 1.125
    assert sum(result["ulp_histogram"]) == got.size


def save_safetensors(path, **tensors):
    header, data = {}, b""
    for name, (kind, array) in tensors.items():
        span = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": kind, "shape": array.shape, "data_offsets": span}
        data += array.tobytes()
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def test_a_models_weights():
    x, bits = normal(5, 66), (normal(66, 7).view(np.uint32) >> 16).astype(np.uint16)
    save_safetensors("model.safetensors", x=("F32", x), w=("BF16", bits))
    weights = (bits.astype(np.uint32) << 16).view(np.float32)
    operands = ["--a", "model.safetensors:x", "--b", "model.safetensors:w"]
    assert compare(*operands, got=x @ weights).code == 0
    assert run(MY_GEMM, more=operands).results[0]["case"].startswith("gemm/m=5/n=7/k=66/data=given")
    (result,) = run(BROKEN_GEMM, more=operands[2:]).results
    assert "from k = 64 on are lost" in result["reason"] and "m=64/" in result["case"]
    assert result["command"].endswith("--b model.safetensors:w")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"a": np.ones((2, 3))}, "a is float64"),
        ({"got": np.ones((2, 4))}, "output is float64"),
        ({"b": normal(5, 4)}, "b has shape (5, 4), but must have 3 rows, since a has shape (2, 3)"),
        ({"b": normal(4, 3)}, "it would fit as fully_connected's weights"),
        ({"got": normal(4, 2)}, "output has shape (4, 2), but the inputs give (2, 4)"),
        ({"a": normal(0, 3)}, "empty"),
        ({"a": np.array([{}], object)}, "pickle"),
        ({"a": np.ones((2, 3), np.int32)}, "i32"),
        ({"c": normal(2, 4)}, "--c needs --beta"),
    ],
)
def test_bad_arrays_are_named(change, message):
    outcome = compare(**({"a": normal(2, 3), "b": normal(3, 4), "got": normal(2, 4)} | change))
    assert outcome.code == 2 and message in outcome.err


def test_a_truncated_file_is_named():
    arguments = files(a=normal(2, 3), b=normal(3, 4), got=normal(2, 4))
    Path("b.npy").write_bytes(Path("b.npy").read_bytes()[:-1])
    outcome = ulpscope("compare", *arguments)
    assert outcome.code == 2 and "b.npy" in outcome.err and "truncated" in outcome.err
