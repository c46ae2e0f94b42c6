"""Times a whole `ulpscope compare` process against the NumPy script that does the same job.

Usage: python3 bench/compare_with_numpy.py build/ulpscope
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

SCRIPT = """
import numpy as np
a, b, got = (np.load(f"{name}.npy").astype(np.float64) for name in ("a", "b", "got"))
expected, scale = a @ b, np.abs(a) @ np.abs(b)
error = np.abs(got - expected)
ulps = error / np.spacing(np.abs(expected).astype(np.float32))
relative = error / np.abs(expected)
print(ulps.max(), ulps.mean(), relative.max(), np.sqrt(np.mean(relative**2)))
print((error / (scale * a.shape[1] * 2.0**-24)).max())
"""

# m, n, k and the type of B.
SHAPES = [
    *((size, size, size, "f4") for size in (64, 256, 1024, 2048, 4096)),
    (1531, 1777, 1201, "f4"),
    (3001, 2999, 37, "f4"),
    (1, 4096, 25088, "f4"),
    (1, 4096, 14336, "f2"),
    (8, 4096, 14336, "f2"),
    (64, 4096, 9216, "f4"),
    (128, 1000, 4096, "f4"),
    (512, 4096, 14336, "f2"),
]


def seconds(command: list[str], folder: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(program: str) -> None:
    random = np.random.default_rng(1)
    ratios = []
    print("| m×n×k | B | ulpscope, s | NumPy, s | ratio |\n|---|---|---|---|---|")
    for m, n, k, kind in SHAPES:
        a = random.standard_normal((m, k), dtype=np.float32)
        b = random.standard_normal((k, n), dtype=np.float32).astype(kind)
        with tempfile.TemporaryDirectory() as folder:
            command = [os.path.abspath(program), "compare"]
            for name, array in {"a": a, "b": b, "got": a @ b.astype(np.float32)}.items():
                np.save(f"{folder}/{name}.npy", array)
                command += [f"--{name}", f"{name}.npy"]
            ours, theirs = seconds(command, folder), seconds([sys.executable, "-c", SCRIPT], folder)
        ratios.append(theirs / ours)
        print(
            f"| {m}×{n}×{k} | {b.dtype} | {ours:.3f} | {theirs:.3f} | {ratios[-1]:.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}, with NumPy {np.__version__}")


if __name__ == "__main__":
    main(sys.argv[1])
