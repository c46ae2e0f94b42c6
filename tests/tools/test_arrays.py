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
        assert "in every output would have failed" in outcome.out
    outcome = compare(a=a, b=b, got=tf32(a) @ tf32(b))
    assert outcome.code == 1 and "about 11 bits" in outcome.results[0]["reason"]
    assert outcome.results[0]["remedy"] == "--inputs tf32"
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


def halves(k, kind=np.float16):
    return normal(64, k).astype(kind), normal(k, 48).astype(kind)


def wide(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def toward_zero(x):
    nearest = x.astype(np.float32)
    return np.where(abs(nearest) > abs(x), np.nextafter(nearest, np.float32(0)), nearest)


def truncating(a, b, block):
    total = np.zeros((len(a), b.shape[1]), np.float32)
    for t in range(0, len(b), block):
        total = toward_zero(
            total + a[:, t : t + block].astype(float) @ b[t : t + block].astype(float)
        )
    return total


def test_with_no_claim_the_strictest_usual_one_is_named():
    a, b = map(abs, halves(16384))
    for got, claim in [(wide(a, b), "f32 sums"), (truncating(a, b, 8), "f32 sums, truncated")]:
        outcome = compare(a=a, b=b, got=got)
        assert outcome.code == 0 and outcome.run["kernels"][0]["claim"] == claim
        assert f"claim     {claim}" in outcome.out
    # A stated claim is held strictly, and f32 operands have only one that is usual.
    for outcome in (
        compare("--rounding", "nearest", a=a, b=b, got=got),
        compare(a=a.astype(np.float32), b=b, got=got),
    ):
        assert outcome.code == 1 and outcome.results[0]["remedy"] == "--rounding truncate"


def bf16(x):
    return ((x.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def bits(x):
    return (bf16(x).view(np.uint32) >> 16).astype(np.uint16)


def in_two_parts(a, b):
    return sum(wide(a[:, s], b[s]).astype(np.float16) for s in (slice(1024), slice(1024, None)))


def with_infinity(a):
    a = a.copy()
    a[0, 0] = np.inf
    return a


A, B = halves(2048)
X, Y = (bf16(factor) for factor in halves(300, np.float32))
TINY = A / np.float16(4096)


@pytest.mark.parametrize(
    "remedy, a, b, result",
    [
        ("--partials f16", A, B, in_two_parts),
        ("--products f16", A, B, lambda a, b: (a[:, :, None] * b).sum(axis=1, dtype=np.float32)),
        (
            "--accumulate f16",
            abs(A[:, :512]),
            abs(B[:512]),
            lambda a, b: (a[:, :, None] * b).cumsum(axis=1)[:, -1],
        ),
        ("--rounding toward_zero", A, B, lambda a, b: truncated(wide(a, b), 11).astype(np.float16)),
        ("--flush", TINY, B, lambda a, b: wide(np.where(abs(a) < 2**-14, 0, a), b)),
        (
            "--finite",
            with_infinity(X),
            Y,
            lambda a, b: np.nan_to_num(a @ b, posinf=np.nan, neginf=np.nan),
        ),
        ("--type got=f16", A, B, lambda a, b: wide(a, b).astype(np.float16).astype(np.float32)),
        ("--type got=bf16", X, Y, lambda a, b: bf16(a @ b)),
        ("--type a=bf16 --type b=bf16 --type got=bf16", bits(X), bits(Y), lambda a, b: bits(X @ Y)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_names_the_options_that_explain_it(remedy, a, b, result):
    got = result(a, b)
    outcome = compare(a=a, b=b, got=got)
    assert outcome.code == 1 and outcome.results[0].get("remedy") == remedy, outcome.out
    assert outcome.out.splitlines()[0].endswith(f"it passes with {remedy}")
    assert compare(*remedy.split(), a=a, b=b, got=got).code == 0


def test_no_claim_is_named_for_a_fault():
    for got in (X[:, :-1] @ Y[:-1], X @ Y + 1e-3 * (np.arange(64 * 48) == 99).reshape(64, 48)):
        outcome = compare(a=X, b=Y, got=got.astype(np.float32))
        assert outcome.code == 1 and "remedy" not in outcome.results[0]


def test_garbage_fails_under_loose_claims():
    zeros = np.zeros((64, 48), np.float16)
    for k in (8192, 32768):
        a, b = halves(k)
        for got in (zeros, zeros * np.nan):
            assert compare("--accumulate", "f16", a=a, b=b, got=got).code == 1
    softmax = np.exp(normal(64, 4096))
    a, b = (softmax / softmax.sum(axis=1, keepdims=True)).astype(np.float16), halves(4096)[1]
    assert compare("--flush", a=a, b=b, got=zeros).code == 1
    assert (
        compare(
            "--flush", a=a, b=b, got=wide(np.where(a < 2**-14, 0, a), b).astype(np.float16)
        ).code
        == 0
    )


def test_an_inconclusive_case_is_no_pass_in_any_report():
    a, b = halves(256, np.float32)
    b[0] = 70000
    reports = ["--junit", "out.xml", "--csv", "out.csv", "--html", "out.html"]
    outcome = compare("--inputs", "f16", *reports, a=a, b=b, got=np.zeros((64, 48), np.float32))
    (result,) = outcome.results
    assert outcome.code == 2 and outcome.out.startswith("INCONCLUSIVE: ")
    assert (
        result["status"] == "inconclusive" and result["excused"] > 3000 and result["max_ulp"] > 1e6
    )
    assert '<skipped message="inconclusive: ' in Path("out.xml").read_text()
    assert ",inconclusive," in Path("out.csv").read_text()
    assert "INCONCLUSIVE: 0 passed" in Path("out.html").read_text()
    again = ulpscope("report", "out.json")
    assert again.code == 2 and "0 failed, 0 skipped, 1 inconclusive" in again.out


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
        ({"got": bits(normal(2, 4))}, "give --type got=bf16"),
        ({"b": bits(normal(3, 4))}, "give --type b=bf16"),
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
