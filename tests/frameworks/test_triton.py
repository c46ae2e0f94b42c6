"""A Triton matmul, right and with seeded faults. Without a GPU, set TRITON_INTERPRET=1.

With -s, it also prints what `torch.testing.assert_close` makes of each fault on one 512-cubed case.
"""

import pytest
import ulpscope

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = triton.language

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# The interpreter takes milliseconds for each step of each tile.
LIMITS = [] if DEVICE == "cuda" else ["m <= 80 && n <= 80 && k <= 100"]
FAULTS = [
    "last partial tile of k is dropped",
    "loads of a are not masked along k",
    "stores are not masked along n",
    "last partial tile of m is not launched",
    "sum is kept in half",
    "a is cut to bf16",
    "stride of a is taken as k",
    "tile's row is found by the wrong count",
    "sum starts as zero times the output",
    "output is truncated",
]


@triton.jit
def tiles(a, b, c, m, n, k, a_stride, b_stride, c_stride, FAULT: tl.constexpr, TILE: tl.constexpr):
    across = tl.cdiv(m if FAULT == "tile's row is found by the wrong count" else n, TILE)
    rows = (tl.program_id(0) // across * TILE + tl.arange(0, TILE))[:, None]
    cols = (tl.program_id(0) % across * TILE + tl.arange(0, TILE))[None, :]
    inside = (rows < m) & (cols < n)
    out = c + rows * c_stride + cols
    total = tl.zeros((TILE, TILE), tl.float32)
    if FAULT == "sum starts as zero times the output":
        total *= tl.load(out, inside, 0.0)
    if FAULT == "stride of a is taken as k":
        a_stride = k
    steps = k // TILE if FAULT == "last partial tile of k is dropped" else tl.cdiv(k, TILE)
    for step in range(steps):
        terms = step * TILE + tl.arange(0, TILE)
        end = k + TILE if FAULT == "loads of a are not masked along k" else k
        x = tl.load(a + rows * a_stride + terms[None, :], (rows < m) & (terms[None, :] < end), 0.0)
        y = tl.load(b + terms[:, None] * b_stride + cols, (terms[:, None] < k) & (cols < n), 0.0)
        if FAULT == "a is cut to bf16":
            x = (x.to(tl.int16, bitcast=True) >> 3 << 3).to(tl.float16, bitcast=True)
        total = tl.dot(x, y, total)
        if FAULT == "sum is kept in half":
            total = total.to(tl.float16).to(tl.float32)
    if FAULT == "output is truncated":
        total = (total.to(tl.int32, bitcast=True) >> 13 << 13).to(tl.float32, bitcast=True)
    if FAULT == "stores are not masked along n":
        inside = (rows < m) & (cols >= 0)
    tl.store(out, total.to(tl.float16), inside)


def matmul_with(fault, tile=64):
    def matmul(a, b, out):
        (m, k), n = a.shape, b.shape[1]
        down = m // tile if fault == "last partial tile of m is not launched" else -(-m // tile)
        grid = (max(down, 1) * triton.cdiv(n, tile),)
        tiles[grid](a, b, out, m, n, k, a.stride(0), b.stride(0), out.stride(0), fault, tile)

    return matmul


def check(fault):
    like = torch.empty(0, dtype=torch.float16, device=DEVICE)
    return ulpscope.check(matmul_with(fault), like=like, out=True, strided=True, requires=LIMITS)


def test_the_right_kernel_passes():
    run = check("")
    assert run.passed, run


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught(fault):
    run = check(fault)
    assert {result.status for result in run.failures} == {"fail"}, run
    print(f"\n{fault}: {len(run.failures)} of {len(run.results)} cases; {run.failures[0].reason}")

    torch.manual_seed(1)
    a, b = torch.randn(2, 512, 512, device=DEVICE).half()
    got = torch.zeros_like(a)
    matmul_with(fault)(a, b, got)
    for tolerances in {}, {"rtol": 1e-2, "atol": 1e-2}:
        try:
            torch.testing.assert_close(got, (a.double() @ b.double()).half(), **tolerances)
            print(f"  assert_close{tolerances} misses it")
        except AssertionError:
            print(f"  assert_close{tolerances} catches it")
