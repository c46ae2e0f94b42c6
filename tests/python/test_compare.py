"""reference, compare and assert_product, on arrays of every kind."""

import array
import os
import signal
import sys
import threading
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import ulpscope
from numpy.testing import assert_array_equal

BF16 = ml_dtypes.bfloat16


def whole(*shape, dtype=np.float32):
    """Small whole numbers, whose products every order sums exactly."""
    return np.random.default_rng(shape).integers(0, 8, shape).astype(dtype)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def wide(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


class Exported:
    """An array of some library that offers DLPack alone, on the host or on a device."""

    def __init__(self, elements, device=1):
        self.elements, self.device = elements, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, dl_device=None, **_):
        assert (dl_device or self.__dlpack_device__()) == (1, 0)
        return self.elements.__dlpack__()


def unaligned(x):
    return np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)


def field(x):
    records = np.zeros(x.shape, [("x", x.dtype), ("flag", "u1")])
    records["x"] = x
    return records["x"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "gaps": lambda x: np.repeat(x, 3, -1)[..., ::3],
    "rows apart": lambda x: np.repeat(x, 2, 0)[::2],
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "unaligned": unaligned,
    "read only": read_only,
    "field": field,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, np.uint8, np.int32])
@pytest.mark.parametrize("shapes", [((5, 7), (7, 3)), ((2, 1, 3, 37), (4, 37, 35)), ((7,), (7,))])
def test_any_strides(layout, dtype, shapes):
    a, b = (whole(*shape, dtype=dtype) for shape in shapes)
    expected = wide(a, b)
    result = ulpscope.reference(layout(a), layout(b))
    is_integer = dtype in (np.uint8, np.int32)
    assert result.dtype == (np.int32 if is_integer else np.float64)
    assert result.shape == expected.shape
    assert_array_equal(result, expected)
    got = expected.astype(np.int32 if is_integer else np.float32)
    ulpscope.assert_product(a, b, layout(got) if got.ndim else got)


@pytest.mark.parametrize(
    "wrap",
    [
        Exported,
        lambda x: Exported(x, device=2),
        lambda x: Exported(np.flip(np.flip(x).copy())),
        memoryview,
        lambda x: x.astype(">f4"),
    ],
)
def test_other_kinds_of_array(wrap):
    a, b = whole(4, 6), whole(6, 5)
    assert_array_equal(ulpscope.reference(wrap(a), wrap(b)), wide(a, b))


def test_a_plain_buffer_and_a_broadcast_view():
    assert ulpscope.reference(array.array("f", [1, 2]), array.array("f", [3, 4])) == 11
    a, b = np.broadcast_to(whole(1, 6), (3, 4, 6)), np.broadcast_to(whole(6, 1), (6, 5))
    assert_array_equal(ulpscope.reference(a, b), wide(a, b))


@pytest.mark.parametrize("order", "CF")
def test_a_dense_array_is_not_copied(order):
    def peak_bytes():
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    # Pages that were never written take no memory, but those of a copy would.
    a, b = np.zeros((1, 8192), np.float32), np.zeros((8192, 8192), np.float32, order)
    before = peak_bytes()
    assert not ulpscope.reference(a, b).any()
    assert peak_bytes() - before < b.nbytes / 4


def test_arguments_are_let_go():
    a, b = whole(4, 6), whole(6, 5)
    got = a @ b
    counts = [sys.getrefcount(x) for x in (a, b, got)]
    ulpscope.compare(a, b, got)
    with pytest.raises(ulpscope.Error):
        ulpscope.compare(a, b, a)
    assert [sys.getrefcount(x) for x in (a, b, got)] == counts


def test_the_whole_epilogue():
    a, b, c = whole(2, 4, 6) - 4, whole(2, 6, 5), whole(2, 4, 5)
    for bias in whole(5), whole(4, 1):
        expected = np.clip(2 * wide(a, b) - 0.5 * c + bias, -3, 50)
        options = dict(alpha=2, beta=-0.5, c=c, bias=bias, activation="clamp=-3,50")
        assert_array_equal(ulpscope.reference(a, b, **options), expected)
        assert ulpscope.compare(a, b, expected.astype(np.float32), **options)
        assert not ulpscope.compare(a, b, a @ b, **options)


def test_other_operations():
    x, weights, bias = whole(3, 8), whole(5, 8), whole(5)
    ulpscope.assert_product(x, weights, x @ weights.T + bias, op="fully_connected", bias=bias)
    image, times = normal(1, 2, 3, 4, dtype=BF16), (2, 1, 1, 3)
    tiled = np.tile(image, times)
    assert_array_equal(ulpscope.reference(image, times, op="expand"), tiled.astype(np.float64))
    assert ulpscope.compare(image, times, tiled, op="expand")
    assert not ulpscope.compare(image, times, tiled, op="expand", mode="repeat")


def test_types_that_an_array_cannot_mark():
    a, b = whole(3, 5, dtype=np.uint8), whole(5, 3, dtype=np.uint8)
    assert_array_equal(ulpscope.reference(a, b, types={"b": "u4"}), wide(a, b))
    assert_array_equal(ulpscope.reference(a, b.astype(ml_dtypes.uint4)), wide(a, b))
    with pytest.raises(ulpscope.Error, match="^b: .*u2"):
        ulpscope.reference(a, b, types={"b": "u2"})
    a, b = normal(3, 5, dtype=BF16), normal(5, 3)
    for name in "bf16", "bfloat16", BF16, np.dtype(BF16):
        result = ulpscope.reference(a.view(np.uint16), b, types={"a": name})
        assert_array_equal(result, ulpscope.reference(a, b))


def test_a_verdict_says_what_is_wrong():
    a, b = normal(40, 33), normal(33, 20)
    right = ulpscope.compare(a, b, a @ b)
    assert (right.passed, right.status, right.count, right.wrong) == (True, "pass", 800, 0)
    errors = np.abs(a @ b - wide(a, b)) / np.abs(wide(a, b))
    assert right.relative.max == pytest.approx(errors.max(), rel=1e-3)
    assert 0 < right.bound_used < 1 and right.claim == "f32 sums"

    got = a[:, :-1] @ b[:-1]
    wrong = ulpscope.compare(a, b, got)
    assert (bool(wrong), wrong.status, wrong.rule) == (False, "fail", "bound")
    assert "one term is lost: the last" in wrong.cause
    assert wrong.worst[0].got == got[tuple(wrong.worst[0].index)]
    with pytest.raises(AssertionError) as raised:
        ulpscope.assert_product(a, b, got)
    assert str(raised.value) == str(wrong) and str(wrong).startswith("FAIL")


@pytest.mark.parametrize(
    "compute, remedy",
    [
        (lambda a, b: a.astype(BF16).astype("f4") @ b.astype(BF16).astype("f4"), 'inputs="bf16"'),
        (lambda a, b: (a @ b).astype(BF16).astype("f4"), 'types={"got": "bf16"}'),
        (lambda a, b: np.maximum(a @ b, 0), 'activation="relu"'),
    ],
)
def test_a_remedy_is_the_keywords_to_type(compute, remedy):
    a, b = normal(64, 96), normal(96, 80)
    got = compute(a, b)
    verdict = ulpscope.compare(a, b, got)
    assert verdict.remedy == remedy and remedy in str(verdict)
    mended = ulpscope.compare(a, b, got, **eval(f"dict({remedy})"))
    assert mended.passed and "--" not in str(mended)


def test_an_inconclusive_verdict_is_no_pass():
    a, b = normal(4, 60000, dtype=np.float16), normal(60000, 4, dtype=np.float16)
    got = wide(a, b).astype(np.float16)
    options = dict(accumulate="f16", rounding="toward_zero")
    assert ulpscope.compare(a, b, got, **options).status == "inconclusive"
    with pytest.raises(AssertionError, match="INCONCLUSIVE"):
        ulpscope.assert_product(a, b, got, **options)


A = whole(2, 2)


@pytest.mark.parametrize(
    "arguments, options, error, text",
    [
        ((A.astype("f8"), A, A), {}, ulpscope.Error, "a is float64.*such as float32"),
        ((A, A, A.astype("f8")), {}, ulpscope.Error, "got is float64"),
        ((A, A.astype("i8"), A), {}, ulpscope.Error, "b is int64.*int32"),
        ((A, A.astype("c8"), A), {}, ulpscope.Error, "b is complex64"),
        ((A, A.astype(object), A), {}, ulpscope.Error, "b is object"),
        ((A, A > 0, A), {}, ulpscope.Error, "b is bool"),
        ((A, Exported(A.astype("c8")), A), {}, ulpscope.Error, "b is of DLPack's type 5"),
        ((A, A.astype(ml_dtypes.float8_e4m3fnuz), A), {}, ulpscope.Error, "float8_e4m3fnuz"),
        ((A, A.astype(ml_dtypes.float8_e4m3), A), {}, ulpscope.Error, "b is float8_e4m3,"),
        ((A, A.astype("u2"), A), {}, ulpscope.Error, 'give types={"b": "bf16"}$'),
        ((A.tolist(), A, A), {}, TypeError, "a must be an array, not list"),
        ((A, A, None), {}, TypeError, "got must be an array, not NoneType"),
        ((A[:0], A, A), {}, ulpscope.Error, "empty"),
        ((A, whole(3, 2), A), {}, ulpscope.Error, "must have 2 rows"),
        ((A, A, whole(3, 2)), {}, ulpscope.Error, r"inputs give \(2, 2\)"),
        ((A, A, A), {"c": A}, ulpscope.Error, "^c needs beta"),
        ((A, A, A), {"rtol": 1}, TypeError, "unknown keyword 'rtol'.*rounding"),
        ((A, A, A), {"rounding": "up"}, ulpscope.Error, "nearest"),
        ((A, A, A), {"finite": "no"}, TypeError, "finite must be True or False"),
        ((A, A, A), {"alpha": float("nan")}, ulpscope.Error, "finite"),
        ((A, A, A), {"types": {"x": "f16"}}, ulpscope.Error, "operand"),
        ((A, (1, 2), A), {"op": "expand"}, ulpscope.Error, "four whole numbers"),
        ((np.broadcast_to(A[0, 0], (2**24, 2**24)), A, A), {}, MemoryError, "GiB"),
    ],
)
def test_a_mistake_is_named(arguments, options, error, text):
    with pytest.raises(error, match=text):
        ulpscope.compare(*arguments, **options)


def test_other_threads_run_meanwhile():
    a = np.ones((700, 700), np.float32)
    ticks, done = [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(1e-4)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a thread that lets go of the GIL gives up its turn.
    thread = threading.Thread(target=tick)
    thread.start()
    try:
        before = len(ticks)
        assert any(ulpscope.reference(a, a)[0, 0] and len(ticks) > before for _ in range(100))
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own():
    a = np.ones((400, 400), np.float32)
    ulpscope.reference(a, a)
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(ulpscope.reference(a, a)[-1, -1] != 400))
    assert os.waitpid(child, 0)[1] == 0
