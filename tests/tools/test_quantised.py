"""Quantised operands from outside, beside the `gguf` and `ml_dtypes` packages."""

import json
import struct
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT, run, standalone, ulpscope
from test_arrays import NO_OPENCL, compare, files, normal, reference

LAYER = str(ROOT / "examples/my_q4_layer.toml")
BROKEN_LAYER = str(ROOT / "examples/broken_q4_layer.toml")
BLOCKS = "q4_0 q4_1 q5_0 q5_1 q8_0 q2_k q3_k q4_k q5_k q6_k iq4_nl iq4_xs mxfp4".split()
Q4_0 = gguf.GGMLQuantizationType.Q4_0


def write_gguf(path, **tensors):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list(["a", "bc"])
    writer.add_array("sizes", [1.5, 2.5])
    for name, (array, kind) in tensors.items():
        writer.add_tensor(name, array, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def q4_0(rows, k):
    blocks = gguf.quantize(normal(rows, k), Q4_0)
    return blocks, gguf.dequantize(blocks, Q4_0)


@pytest.mark.parametrize("name", BLOCKS)
def test_blocks_decode_as_in_gguf(name):
    kind = gguf.GGMLQuantizationType[name.upper()]
    elements, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.random.default_rng(1).integers(0, 256, (2000, size), np.uint8)
    write_gguf("w.gguf", first=(normal(3), None), w=(blocks, kind))
    with np.errstate(all="ignore"):
        wanted = gguf.dequantize(blocks, kind)
        got = reference("--weights", "w.gguf:w", input=np.eye(elements, dtype=np.float32)).T
        narrow = got.astype(np.float32)
    # An infinite scale meets the identity's zeros.
    finite = np.isfinite(got).all(axis=1)
    assert finite.mean() > 0.9 and not np.isfinite(wanted[~finite]).all(axis=1).any()
    assert np.array_equal(narrow[finite], wanted[finite])


def test_q1_0_is_the_scale_with_a_sign_for_each_bit():
    bits = np.random.default_rng(1).integers(0, 2, 128)
    block = np.append(np.float16([0.3]).view(np.uint8), np.packbits(bits, bitorder="little"))
    got = reference("--type", "weights=q1_0", weights=block[None], input=np.eye(128, dtype="f4"))
    assert np.array_equal(got[:, 0], float(np.float16(0.3)) * (2 * bits - 1))


@pytest.mark.parametrize(
    "name, dtype", [("e4m3", ml_dtypes.float8_e4m3fn), ("e5m2", ml_dtypes.float8_e5m2)]
)
def test_every_8_bit_float_decodes_and_rounds_as_in_ml_dtypes(name, dtype):
    patterns = np.arange(256, dtype=np.uint8).view(dtype)[None]
    one = np.ones((1, 1), np.float32)
    got = reference("--type", f"b={name}", a=one, b=patterns)
    assert np.array_equal(got, patterns.astype(float), equal_nan=True)
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16)[None]
    rounded = reference("--round", name, a=one, b=values).view(dtype)
    with np.errstate(all="ignore"):
        wanted = values.astype(np.float32).astype(dtype)
    assert np.array_equal(rounded.astype(float), wanted.astype(float), equal_nan=True)


def test_blocks_as_b_are_their_transpose_and_can_be_stacked():
    blocks, values = q4_0(12, 64)
    a = normal(2, 5, 64)
    got = a @ values.reshape(2, 6, 64).transpose(0, 2, 1)
    assert compare("--type", "b=q4_0", a=a, b=blocks.reshape(2, 6, -1), got=got).code == 0
    assert compare("--type", "b=q4_0", a=a, b=blocks.reshape(2, 6, -1), got=got[::-1]).code == 1


def test_groups_and_zero_points():
    random = np.random.default_rng(2)
    codes, zeros = (
        random.integers(0, 16, (70, 9), np.uint8),
        random.integers(0, 16, (3, 9), np.uint8),
    )
    scales, a = normal(3, 9).astype(np.float16), normal(4, 70)
    files(scales=scales, zeros=zeros)
    each = [np.repeat(x, 32, axis=0)[:70].astype(np.float32) for x in (scales, zeros)]
    options = ["--type", "b=u4", "--scale", "b=scales.npy", "--zero", "b=zeros.npy"]
    assert compare(*options, a=a, b=codes, got=a @ (each[0] * (codes - each[1]))).code == 0
    outcome = compare(*options, a=a, b=codes, got=a @ (each[0] * (codes - each[1] - 1)))
    assert "the zero of b is off by 1" in outcome.results[0]["reason"]

    x, w = random.integers(0, 256, (4, 70), np.uint8), random.integers(-128, 128, (70, 9), np.int8)
    assert np.array_equal(reference("--zero", "a=128", a=x, b=w), (x.astype(int) - 128) @ w)
    pairs = (x.astype(int)[:, :, None] * w).reshape(4, 35, 2, 9).sum(axis=2)
    outcome = compare(a=x, b=w, got=pairs.clip(-32768, 32767).sum(axis=1).astype(np.int32))
    assert "saturate at 16 bits" in outcome.results[0]["reason"]


def test_scaled_8_bit_floats_from_safetensors():
    a = normal(5, 40).astype(ml_dtypes.float8_e4m3fn)
    b, columns = normal(40, 6).astype(ml_dtypes.float8_e5m2), normal(6)
    header = {
        "a": {"dtype": "F8_E4M3", "shape": [5, 40], "data_offsets": [0, 200]},
        "b": {"dtype": "F8_E5M2", "shape": [40, 6], "data_offsets": [200, 440]},
    }
    text = json.dumps(header).encode()
    Path("m.safetensors").write_bytes(
        struct.pack("<Q", len(text)) + text + a.tobytes() + b.tobytes()
    )
    files(columns=columns)
    options = ["--a", "m.safetensors:a", "--b", "m.safetensors:b", "--scale", "b=columns.npy"]
    got = a.astype(np.float32) @ b.astype(np.float32) * columns * np.float32(0.02)
    assert compare(*options, "--scale", "a=0.02", got=got).code == 0
    assert compare(*options, got=got).code == 1


def test_a_damaged_gguf_file_gets_a_clear_error():
    write_gguf("w.gguf", w=(q4_0(4, 64)[0], Q4_0), v=(normal(8), None))
    whole = Path("w.gguf").read_bytes()
    shape = struct.pack("<QQI", 64, 4, 2)

    def error(contents, name="w"):
        Path("bad.gguf").write_bytes(contents)
        options = [*files(input=normal(1, 64)), "--weights", f"bad.gguf:{name}", "--out", "r.npy"]
        outcome = ulpscope("reference", *options, env=NO_OPENCL)
        assert outcome.code == 2
        return outcome.err

    for size in range(4, len(whole) - 48, 7):
        assert "truncated" in error(whole[:size])
    assert "'w', 'v'" in error(whole, "x")
    assert "version 9" in error(whole[:4] + b"\x09" + whole[5:])
    assert "not whole blocks" in error(whole.replace(shape, struct.pack("<QQI", 65, 4, 2)))
    assert "overlaps another" in error(whole.replace(shape, struct.pack("<QQI", 64, 5, 2)))
    assert "number 16, is not supported" in error(
        whole.replace(shape, struct.pack("<QQI", 64, 4, 16))
    )
    assert "too large" in error(whole.replace(shape, struct.pack("<QQI", 1 << 62, 4, 2)))


def test_the_examples():
    case = "fully_connected/batch=3/inputs=96/outputs=7/data=exact"
    assert run(LAYER, case).statuses == ["pass"]
    assert "taken as neighbours along k" in run(BROKEN_LAYER, case).results[0]["reason"]


def test_a_models_weights_run_and_their_repro_fails_again():
    write_gguf("w.gguf", w=(q4_0(6, 64)[0], Q4_0))
    assert run(LAYER, more=["--weights", "w.gguf"]).statuses == ["pass"]
    assert run(BROKEN_LAYER, more=["--weights", "w.gguf", "--save-repro", "repros"]).code == 1
    (folder,) = Path("repros").resolve().iterdir()
    lines = (folder / "README.txt").read_text().splitlines()
    command = next(line for line in lines if "ulpscope run" in line).split()[1:]
    assert ulpscope(*command, cwd=folder).code == 1
    assert standalone(folder).returncode == 1
    outcome = run(LAYER, more=files(weights=normal(6, 64)))
    assert "weights is f32, but a selected kernel takes q4_0" in outcome.err


@pytest.mark.parametrize(
    "operands, message",
    [
        ('output.type = "q4_0"', "only a product's factors can be q4_0"),
        ('weights = { type = "q4_0", layout = "col" }', "blocks run along k"),
        ('weights = { type = "q4_0", group = 16 }', "has its scales in its blocks"),
        ('weights = { type = "u4", group = 32 }', "a group needs a scale or a zero"),
        ('weights = { type = "f16", scale = "f16" }', "only integers and 8-bit floats"),
        ('weights = { type = "u4", scale = "u8" }', "a scale is a float"),
        ('weights = { type = "u4", scale = "f16", group = 0 }', "a group is a number"),
        ('weights = { type = "u4", scale = "f16" }', "no launch is given weights.scale"),
        ('weights.type = "i8"', "integer codes need a scale"),
    ],
)
def test_mistakes_in_a_kernel_file(operands, message):
    text = Path(LAYER).read_text().replace('weights.type = "q4_0"', operands)
    Path("bad.toml").write_text(text.replace('"my_q4_layer.cl"', json.dumps(LAYER[:-4] + "cl")))
    outcome = run("bad.toml", "fully_connected/inputs=32")
    assert outcome.code == 2 and message in outcome.err and "bad.toml:" in outcome.err
