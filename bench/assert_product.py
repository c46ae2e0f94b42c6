"""Times `assert_product` against a float64 product and `assert_allclose`.

Usage: PYTHONPATH=build/python python3 bench/assert_product.py
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import ulpscope
from numpy.typing import NDArray

Array = NDArray[Any]


def with_numpy(a: Array, b: Array, got: Array) -> None:
    expected = a.astype(np.float64) @ b.astype(np.float64)
    np.testing.assert_allclose(got, expected, rtol=1e-2, atol=1e-2)


def seconds(function: Callable[..., None], arrays: list[Array]) -> float:
    """The fastest of at least three calls, over at least half a second."""
    time.sleep(0.3)  # OpenBLAS's threads spin for a while after a product.
    function(*arrays)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        function(*arrays)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    random = np.random.default_rng(1)
    print("| m = n = k | type | `assert_product`, ms | NumPy, ms | ratio |\n|---|---|---|---|---|")
    for dtype in "float32", "float16":
        ratios = []
        for size in 4, 16, 64, 256, 512, 1024, 2048, 4096:
            a, b = random.standard_normal((2, size, size)).astype(dtype)
            arrays = [a, b, (a.astype(np.float32) @ b.astype(np.float32)).astype(dtype)]
            ours, theirs = seconds(ulpscope.assert_product, arrays), seconds(with_numpy, arrays)
            ratios += [theirs / ours] * (size >= 256)
            figures = f"{1e3 * ours:.4g} | {1e3 * theirs:.4g} | {theirs / ours:.2f}"
            print(f"| {size} | {dtype} | {figures} |", flush=True)
        print(f"| 256 to 4096 | {dtype} | | | {statistics.geometric_mean(ratios):.2f} |")
    print(f"\nWith NumPy {np.__version__}")


if __name__ == "__main__":
    main()
