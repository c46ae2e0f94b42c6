"""Testing a matrix product of one's own. Run it with pytest."""

from typing import Any

import numpy as np
import ulpscope
from numpy.typing import NDArray


def blocked_matmul(a: NDArray[Any], b: NDArray[Any], out: NDArray[Any]) -> None:
    out[...] = 0
    for start in range(0, a.shape[1], 256):
        out += a[:, start : start + 256] @ b[start : start + 256]


def test_one_result() -> None:
    random = np.random.default_rng(1)
    a = random.standard_normal((100, 700), dtype=np.float32)
    b = random.standard_normal((700, 30), dtype=np.float32)
    got = np.empty((100, 30), np.float32)
    blocked_matmul(a, b, got)
    ulpscope.assert_product(a, b, got)


def test_the_suite() -> None:
    run = ulpscope.check(blocked_matmul, like=np.empty(0, np.float32), out=True, strided=True)
    assert run.passed, run
