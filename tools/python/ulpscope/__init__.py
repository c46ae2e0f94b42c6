"""Checks matrix products against an fp64 reference, with no tolerance to choose.

`assert_product` and `compare` judge one result, `check` puts a function through a whole suite, and
`bench` times it. Arrays come from NumPy, PyTorch, JAX, CuPy, DLPack or the buffer protocol.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from numpy.typing import NDArray

from . import _core
from ._arrays import Caller
from ._core import Distribution, Element, Error, Result, Run, Timing, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Distribution",
    "Element",
    "Error",
    "Result",
    "Run",
    "Timing",
    "Verdict",
    "assert_product",
    "bench",
    "check",
    "check_kernel",
    "compare",
    "reference",
]
__version__ = _core.version()

_core.set_worker_folder(Path(__file__).absolute().with_name("bin"))


class _Operation(TypedDict, total=False):
    op: Literal["gemm", "fully_connected", "expand"]
    mode: Literal["tile", "repeat"]
    activation: str | None
    types: Mapping[str, object]
    scale: Mapping[str, object]
    zero: Mapping[str, object]
    group: Mapping[str, int]
    flush: bool


class _Claim(TypedDict, total=False):
    accumulate: Literal["f32", "f22", "f16", "i32"]
    rounding: Literal["nearest", "truncate", "toward_zero"]
    inputs: Literal["stored", "f16", "bf16", "tf32"]
    partials: Literal["wide", "f16", "bf16"]
    products: Literal["wide", "f16"]
    finite: bool


class _Selection(TypedDict, total=False):
    suite: Literal["quick", "full", "models"]
    cases: str | Sequence[str]
    seed: int
    progress: bool


class _Operands(_Operation, total=False):
    bias: object
    c: object
    alpha: float
    beta: float


class _Compare(_Operands, _Claim, total=False):
    pass


class _Check(_Operation, _Claim, _Selection, total=False):
    bias: bool
    bias_by_row: bool
    scalars: bool
    out: bool
    strided: bool
    transposed: str | Sequence[str]
    batch_axes: int
    broadcast: bool
    grouped: bool
    requires: str | Sequence[str]
    name: str


class _CheckKernel(_Selection, total=False):
    devices: str | Sequence[str]


def reference(a: object, b: object, /, **options: Unpack[_Operands]) -> NDArray[Any]:
    """Computes activation(alpha * a @ b + beta * c + bias), as float64, or int32 for integers.

    Leading axes broadcast as in `numpy.matmul`. The keywords are:

    op: "gemm"; "fully_connected", where b holds a row of weights for each output; or "expand",
        where b is the four factors and `mode` is "tile" or "repeat".
    bias: a value for each column, or with shape (m, 1) for each row.
    alpha, beta, c: 1, 0 and none by default.
    activation: "relu", "relu6", "clamp=LOW,HIGH" or "leaky_relu=SLOPE".
    types: by operand, a type that its array cannot mark, as in {"b": "u4"}. With a block type such
        as "q4_0", the array is uint8 and holds a row of blocks for each output.
    scale, zero: by factor, an array or a number. Its values are then scale * (code - zero).
    group: by factor, how many codes along k share those, if their shapes do not show it.
    flush: subnormals count as zero.
    """
    return cast("NDArray[Any]", _core.reference(a, b, options))


def compare(a: object, b: object, got: object, /, **options: Unpack[_Compare]) -> Verdict:
    """Judges whether `got` is what the claimed arithmetic could make of `reference(a, b)`.

    It takes the keywords of `reference`, and these, which state a claim:

    accumulate: what sums are kept in, "f32", "f22" or "f16".
    rounding: "nearest", "truncate" as tensor cores do, or "toward_zero".
    inputs: what inputs are narrowed to first, "f16", "bf16" or "tf32".
    partials: what parts of a split sum are stored in, "f16" or "bf16".
    products: "f16" if each product is rounded to half.
    finite: nothing is promised of infinities or NaNs.
    flush: subnormals may count as zero.

    With no claim, the usual ones for the operands' types are tried, the strictest first.
    """
    return _core.compare(a, b, got, options, False)


def assert_product(a: object, b: object, got: object, /, **options: Unpack[_Compare]) -> None:
    """Raises AssertionError, with the diagnosis, unless `compare` passes these arguments."""
    __tracebackhide__ = True  # pytest then shows the caller's line.
    verdict = _core.compare(a, b, got, options, True)
    if not verdict.passed:
        raise AssertionError(str(verdict))


def check(function: Callable[..., object], /, *, like: object, **options: Unpack[_Check]) -> Run:
    """Puts `function(a, b)` through a suite on this thread, and diagnoses what fails.

    `like` is any array with the library, type and device that the arguments should have. An
    exception from the function is that case's result. The keywords are the claim as in `compare`,
    `op`, `mode` and `activation` as in `reference`, and:

    types: by operand, a type other than that of `like`, as in {"c": "f32"}.
    scale, zero, group: by factor, as in scale={"b": "f16"}, zero={"b": "u8"}, group={"b": 32}. It
        takes the keywords `b_scale` and `b_zero`. A zero may be a constant, and has none then.
    bias: it is called as function(a, b, bias). With `bias_by_row`, that has shape (m, 1).
    out: it writes to the keyword argument `out`, which has guards around it.
    scalars: it takes the keywords `alpha` and `beta`, and `c` unless it has `out`.
    strided: arguments may have offsets, and gaps between their rows and matrices.
    transposed: the operands that come as transposed views, such as "b".
    batch_axes: how many leading axes the arguments have: 0, 1 or 2.
    broadcast: one factor's leading axis may have length 1.
    grouped: or any length that divides the other's, as with grouped heads.
    requires: conditions that the cases must meet, such as "k % 16 == 0".
    suite: "quick", "full" or "models".
    cases: in place of a suite, such as "gemm/m=64/n=33/k=257/data=normal".
    seed: for the data and the drawn shapes.
    name: what reports call the function.
    progress: whether to show it; by default only on a terminal.
    """
    caller = Caller(function, like)
    with caller.library.as_current():
        return _core.check(caller, options)


def bench(function: Callable[..., object], /, *, like: object, **options: Unpack[_Check]) -> Run:
    """Verifies the function on each case, and then times it beside the CPU.

    It takes the arguments of `check`, but for `suite`. Without `cases`, gemm is timed on squares
    from 64 to 4096. Each result that passed has a `timing`.
    """
    if options.get("suite") is not None:
        raise Error("bench takes cases, not a suite")
    caller = Caller(function, like)
    with caller.library.as_current():
        return _core.bench(caller, options)


def check_kernel(kernel: str | os.PathLike[str], /, **options: Unpack[_CheckKernel]) -> Run:
    """Does what `ulpscope run --kernel` does, for a kernel file or a built-in OpenCL kernel.

    devices: each is an index, "gpu", "cpu", or part of a name. All by default.
    suite, cases, seed, progress: as in `check`.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    return _core.check_kernel(os.fsencode(kernel), on_main_thread, options)
