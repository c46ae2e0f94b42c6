"""check and bench, on right functions and wrong ones."""

import csv
import html.parser
import json
import os
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import MagicMock
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest
import ulpscope
from numpy.lib.stride_tricks import as_strided

F32 = np.empty(0, np.float32)
SMALL = "gemm/m=5/n=7/k=21/data=exact/seed=1"
CHEAP = "m <= 6 && n <= 6 && k <= 6"


def check(function, like=F32, **options):
    return ulpscope.check(function, like=like, **options)


def statuses(run):
    return {result.status for result in run.results}


def in_f32(a, b):
    return (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)


def test_the_suite_finds_a_rare_fault_and_shrinks_it():
    def loses_a_term(a, b):
        return a[:, :-1] @ b[:-1] if len(b) % 16 == 5 and len(a) > 2 else a @ b

    run = check(loses_a_term, requires="m <= 40 && n <= 40 && k <= 300")
    assert not run and statuses(run) == {"pass", "fail"}
    assert "pattern   one term is lost: the last" in str(run)
    (smallest,) = {r.smallest for r in run.failures} - {""}
    assert smallest.startswith("gemm/m=3/n=1/k=5/") and smallest in str(run)
    assert not check(loses_a_term, cases=smallest)


def test_by_default_arguments_are_packed_matrices_on_this_thread():
    def function(a, b):
        assert threading.current_thread() is threading.main_thread()
        for x in a, b:
            assert x.ndim == 2 and x.flags.c_contiguous and x.ctypes.data % 64 == 0
        assert len(b) % 3 == 0
        return a @ b

    assert statuses(check(function, requires=[CHEAP, "k % 3 == 0", "a_offset % 4 == 0"])) == {
        "pass"
    }


@pytest.mark.parametrize("batch_axes, kind", [(1, None), (2, "broadcast"), (2, "grouped")])
def test_stacks_and_views(batch_axes, kind):
    seen = set()

    def function(a, b, out):
        assert a.ndim == b.ndim == out.ndim == 2 + batch_axes
        seen.add("gaps" if not out.flags.c_contiguous else None)
        seen.add("offset" if a.ctypes.data % 16 else None)
        seen.add("stride 0" if 0 in a.strides else None)
        for axis in range(batch_axes):
            if a.shape[axis] != b.shape[axis]:
                seen.add("broadcast" if 1 in (a.shape[axis], b.shape[axis]) else "grouped")
            a, b = (x.repeat(out.shape[axis] // x.shape[axis], axis) for x in (a, b))
        np.matmul(a, b, out=out)

    options = {"batch_axes": batch_axes} | ({kind: True} if kind else {})
    run = check(function, out=True, strided=True, transposed="b", requires=CHEAP, **options)
    assert run.passed, run
    repeats = {None: set(), "broadcast": {"broadcast"}, "grouped": {"broadcast", "grouped"}}[kind]
    assert seen - {None} == {"gaps", "offset", "stride 0"} | repeats


@pytest.mark.parametrize("by_row", [False, True])
def test_the_whole_epilogue(by_row):
    def function(a, b, bias, c, alpha, beta):
        scaled = alpha * (a @ b) if alpha else np.zeros_like(c)
        return np.maximum(scaled + (beta * c if beta else 0) + bias, 0)

    options = dict(bias=True, bias_by_row=by_row, scalars=True, requires=CHEAP)
    run = check(function, activation="relu", **options)
    assert run.passed, run
    assert any("beta" in result.case for result in run.results)
    assert 'activation="relu"' in str(check(function, **options))


def test_other_operations():
    layer = check(
        lambda x, weights, bias: x @ weights.T + bias,
        op="fully_connected",
        bias=True,
        strided=True,
        requires="batch <= 4 && inputs <= 4 && outputs <= 4",
    )
    assert layer.passed, layer
    tiled = check(np.tile, op="expand", strided=True)
    assert tiled.passed, tiled
    cases = [result.case for result in tiled.results[:100]]
    assert not check(np.tile, op="expand", strided=True, mode="repeat", cases=cases)


def test_types():
    def unpacked(a, b):
        values = np.stack([b & 15, b >> 4], axis=-1).reshape(len(b), -1)
        return a.astype(np.int32) @ values

    for function, like, types in [
        (in_f32, np.empty(0, ml_dtypes.bfloat16), None),
        (lambda a, b: a @ b.astype(np.float32), F32, {"b": np.float16}),
        (unpacked, np.empty(0, np.uint8), {"b": "u4"}),
    ]:
        run = check(function, like, types=types, requires=CHEAP)
        assert statuses(run) == {"pass"}, run


def past_the_end(x):
    return as_strided(x, (x.size + 1,), (x.itemsize,))[-1:]


def writes_past_the_end(a, b, out):
    np.matmul(a, b, out=out)
    past_the_end(out)[0] = 0


def changes_its_input(a, b, out):
    np.matmul(a, b, out=out)
    a[0, 0] += 1


@pytest.mark.parametrize(
    "function, rule",
    [
        (writes_past_the_end, "stray_access"),
        (changes_its_input, "stray_access"),
        (lambda a, b, out: np.matmul(a[:-1], b, out=out[:-1]), "unwritten"),
        (lambda a, b, out: np.add(a @ b, 0 * past_the_end(b), out=out), "special"),
        (lambda a, b, out: np.add(a @ b, 0 * out, out=out), "special"),
    ],
)
def test_guards_and_poison(function, rule):
    (result,) = check(function, out=True, cases=SMALL).results
    assert (result.status, result.verdict.rule) == ("fail", rule)


def test_a_function_that_ignores_strides_is_caught_by_views():
    def function(a, b):
        return a @ as_strided(b, strides=(b.shape[1] * 4, 4))

    assert check(function, cases=SMALL)
    assert not check(function, cases=SMALL, transposed="b")
    assert not check(function, strided=True, requires=CHEAP)


def test_tensor_cores_are_usual_only_for_halves():
    def truncating(a, b):
        total = np.zeros((len(a), b.shape[1]), np.float32)
        for i in range(0, len(b), 4):
            exact = total + a[:, i : i + 4].astype(np.float64) @ b[i : i + 4].astype(np.float64)
            total = (exact.view(np.int64) >> 29 << 29).view(np.float64).astype(np.float32)
        return total

    half = np.empty(0, np.float16)
    options = dict(cases="gemm/m=16/n=16/k=8192/data=positive", types={"c": "f32"})
    run = check(truncating, half, **options)
    assert run.passed and run.claim == "f32 sums, truncated"
    assert check(in_f32, half, cases=SMALL).claim == "f32 sums"
    assert 'rounding="truncate"' in str(check(truncating, half, rounding="nearest", **options))
    assert not check(truncating, **options)


def test_flushing_is_named():
    def flushed(x):
        return np.where(abs(x) < np.finfo(np.float32).tiny, 0, x)

    def function(a, b):
        return flushed(flushed(a) @ flushed(b))

    case = "gemm/m=16/n=16/k=16/data=subnormal"
    assert "it passes with flush=True" in str(check(function, cases=case))
    assert check(function, cases=case, flush=True)
    run = check(
        lambda a, b: function(a.astype("f4"), b.astype("f4")).astype(a.dtype),
        np.empty(0, ml_dtypes.bfloat16),
        cases=case,
    )
    assert run.failures[0].evidence == 'it passes with flush=True and rounding="truncate"'


def test_an_exception_is_the_result_of_its_case():
    def dislikes_five(a, b):
        if len(a) == 5:
            raise ValueError("five \x1b[2J \udcff")
        return a @ b

    run = check(dislikes_five, cases=[SMALL, "gemm/m=6"])
    assert [result.status for result in run.results] == ["crash", "pass"]
    assert run.failures[0].reason.startswith("it raised ValueError: five")
    assert "in dislikes_five" in str(run)
    assert "_arrays.py" not in str(run) and "\x1b" not in str(run)
    assert run.failures[0].smallest.startswith("gemm/m=5/n=1/k=1/")


@pytest.mark.parametrize(
    "function, text",
    [
        (lambda a, b: None, "give out=True"),
        (lambda a, b: (a @ b).T, "the shape (7, 5), where (5, 7) is right"),
        (lambda a, b: (a @ b).astype("f2"), 'give types={"c": "f16"}'),
        (lambda a, b: (a @ b).astype("f8"), "its result is float64"),
        (lambda a, b: (a @ b, 1), "must be an array, not tuple"),
    ],
)
def test_a_result_of_the_wrong_kind(function, text):
    run = check(function, cases=SMALL)
    assert not run and text in run.failures[0].reason


def test_a_shortage_is_a_skip_and_no_pass():
    run = check(lambda a, b: np.empty(2**60, np.uint8), cases=SMALL)
    assert statuses(run) == {"skip"} and not run


def test_arguments_may_be_kept():
    kept = []
    cases = [SMALL, "gemm/m=300/n=300/k=300"]
    assert check(lambda a, b: kept.append((a, a.copy())) or a @ b, cases=cases)
    for view, copy in kept:
        np.testing.assert_array_equal(view, copy)


class Device:
    """A library of the array API standard, whose device can die as a CUDA context does."""

    __name__, device, dtype = "mock", "mock:0", "float32"
    is_dead = False

    def __array_namespace__(self):
        return self

    def asarray(self, elements, device):
        if self.is_dead:
            raise RuntimeError("an illegal memory access was encountered")
        return elements


def test_a_dead_device_ends_the_run_with_a_report():
    device = Device()

    def function(a, b):
        device.is_dead = len(a) == 5
        return device.asarray(a @ b, None)

    run = check(function, device, cases=["gemm/m=2", SMALL, "gemm/m=99/n=99"])
    assert [result.status for result in run.results] == ["pass", "crash", "not_run"]
    assert "the device was lost" in str(run) and "illegal memory access" in str(run)
    assert "suspect the driver" not in str(run)


class Pointer(NamedTuple):
    memory: np.ndarray
    offset: int = 0

    def __add__(self, count):
        return Pointer(self.memory, self.offset + count)


class DeviceArray:
    """A stand-in for CuPy's array. Its memory is apart from the host's."""

    device = MagicMock(id=0)

    def __init__(self, shape, dtype, memptr, strides=None):
        self.data, self.dtype = memptr, np.dtype(dtype)
        self.elements = np.ndarray(shape, dtype, *memptr, strides)

    @classmethod
    def of(cls, host):
        return cls(host.shape, host.dtype, Pointer(host.copy()))

    def get(self):
        return self.elements.copy()


def test_guards_travel_to_a_device_and_back(monkeypatch):
    cupy = SimpleNamespace(__version__="0", ndarray=DeviceArray, asarray=DeviceArray.of)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    like = DeviceArray.of(F32)

    def on_device(function, **options):
        def call(a, b, out):
            function(a.elements, b.elements, out=out.elements)

        return check(call, like, out=True, **options)

    assert on_device(np.matmul, strided=True, requires=CHEAP)
    assert check(lambda a, b: DeviceArray.of(a.get() @ b.get()), like, cases=SMALL)
    for function in writes_past_the_end, changes_its_input:
        assert on_device(function, cases=SMALL).failures[0].verdict.rule == "stray_access"


def test_ctrl_c():
    calls = []

    def function(a, b):
        calls.append(None)
        if len(calls) == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return a @ b

    with pytest.raises(KeyboardInterrupt):
        check(function, requires=CHEAP)
    assert len(calls) == 5
    assert check(np.matmul, cases=SMALL)


@pytest.mark.parametrize(
    "options, error, text",
    [
        ({"like": np.empty(0)}, ulpscope.Error, "like is float64"),
        ({"like": np.float32}, TypeError, "like must be an array"),
        ({"like": Device(), "out": True}, ulpscope.Error, "views"),
        ({"tolerance": 1}, TypeError, "unknown keyword"),
        ({"requires": "k %"}, ulpscope.Error, "k %"),
        ({"cases": []}, ulpscope.Error, "empty"),
        ({"cases": SMALL, "suite": "full"}, ulpscope.Error, "not both"),
        ({"seed": -1}, TypeError, "seed"),
        ({"batch_axes": 3}, ulpscope.Error, "0, 1 or 2"),
        ({"broadcast": True}, ulpscope.Error, "batch_axes"),
        ({"transposed": "c"}, ulpscope.Error, "out=True"),
        ({"transposed": "x"}, ulpscope.Error, "operand"),
        ({"op": "expand", "scalars": True}, ulpscope.Error, "no alpha"),
    ],
)
def test_a_mistake_is_named(options, error, text):
    with pytest.raises(error, match=text):
        check(np.matmul, **options)


def test_reports():
    name = '"></iframe><b>&amp;'
    run = check(lambda a, b: a @ b + 1, cases=SMALL, name=name)
    for path in "run.json", "run.xml", "run.csv", "run.md", Path("run.html"):
        run.save(path)
    assert json.loads(Path("run.json").read_text())["results"][0]["kernel"] == name
    assert ElementTree.parse("run.xml").find(".//failure") is not None
    assert next(csv.DictReader(Path("run.csv").read_text().splitlines()))["status"] == "fail"
    assert "FAIL" in Path("run.md").read_text()
    with pytest.raises(ulpscope.Error, match="must end in"):
        run.save("run.txt")
    with pytest.raises(ulpscope.Error, match="nowhere"):
        run.save("nowhere/run.json")

    tags, parser = [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(run._repr_html_())
    ((tag, attributes),) = tags
    assert tag == "iframe" and attributes["srcdoc"].endswith(Path("run.html").read_text())


def test_only_what_is_right_is_timed():
    case = "gemm/m=32/n=32/k=32"
    run = ulpscope.bench(np.matmul, like=F32, cases=case)
    timings = {result.kernel: result.timing for result in run.results}
    assert run.passed and set(timings) == {"matmul", "reference", "eigen_f32"}
    own = timings["matmul"]
    assert own.low <= own.seconds <= own.high
    assert own.gflops == pytest.approx(2e-9 * 32**3 / own.seconds)
    (wrong,) = ulpscope.bench(lambda a, b: a @ b + 1, like=F32, cases=case).results
    assert (wrong.status, wrong.timing) == ("fail", None)
