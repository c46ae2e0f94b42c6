"""Times the reference on stacks of f32 matrices against NumPy's `matmul` of their f64 copies.

Usage: python3 bench/stacks_with_numpy.py build/stack_time
"""

import statistics
import subprocess
import sys
import time

import numpy as np

# The number of matrices, m, n and k.
SHAPES = [
    (10000, 8, 8, 8),
    (4096, 16, 16, 16),
    (1000, 33, 31, 35),
    (512, 64, 64, 64),
    (256, 1, 512, 128),
    (96, 197, 197, 64),
    (32, 1, 128, 4096),
    (16, 512, 512, 512),
    (32, 2048, 2048, 128),
]


def numpy_seconds(batch: int, m: int, n: int, k: int) -> float:
    random = np.random.default_rng(1)
    a, b = random.random((batch, m, k), np.float32), random.random((batch, k, n), np.float32)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        np.matmul(a.astype(np.float64), b.astype(np.float64))
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(program: str) -> None:
    ratios = []
    print("| matrices | m×n×k | reference, ms | NumPy, ms | ratio |\n|--:|---|--:|--:|--:|")
    for batch, m, n, k in SHAPES:
        time.sleep(0.3)  # OpenBLAS's threads spin for a while.
        ours = float(subprocess.check_output([program], input=f"{batch} {m} {n} {k}", text=True))
        theirs = numpy_seconds(batch, m, n, k)
        ratios.append(theirs / ours)
        print(
            f"| {batch} | {m}×{n}×{k} | {ours * 1e3:.3g} | {theirs * 1e3:.3g} | {ratios[-1]:.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}, with NumPy {np.__version__}")


if __name__ == "__main__":
    main(sys.argv[1])
