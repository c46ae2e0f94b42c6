"""Real array libraries, on a GPU if there is one. ctest leaves these out: they are gigabytes."""

import ast
import re

import numpy as np
import pytest
import ulpscope

SMALL = "gemm/m=5/n=7/k=21/data=exact/seed=1"
CHEAP = "m <= 6 && n <= 6 && k <= 6"


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def empty(torch):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return lambda dtype: torch.empty(0, dtype=getattr(torch, dtype), device=device)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_torch_tensors(torch, empty, dtype):
    torch.manual_seed(1)
    a = torch.randn(2, 40, 66).to(empty(dtype)).requires_grad_()[..., ::2]
    b = torch.randn(20, 33).to(empty(dtype)).T
    wanted = (a.double() @ b.double()).detach().cpu().numpy()
    np.testing.assert_allclose(ulpscope.reference(a, b), wanted, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(
        ulpscope.reference(torch._neg_view(a), -b), ulpscope.reference(a, b)
    )
    ulpscope.assert_product(a, b, a @ b)
    ulpscope.assert_product(a[0, 0], b[:, 0], a[0, 0] @ b[:, 0])
    assert not ulpscope.compare(a, b, a[..., 1:] @ b[1:])
    with pytest.raises(ulpscope.Error, match="float64"):
        ulpscope.compare(a.double(), b, a @ b)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name, batch_axes", [("matmul", 0), ("bmm", 1)])
def test_torch_passes_or_is_told_its_claim(torch, empty, dtype, name, batch_axes):
    def check(**claim):
        function = getattr(torch, name)
        return ulpscope.check(function, like=empty(dtype), batch_axes=batch_axes, **claim)

    if run := check():
        return
    named = re.findall(r'(\w+)=("\w+"|True)', " ".join(r.evidence for r in run.failures))
    assert named, run
    run = check(**{key: ast.literal_eval(value) for key, value in named})
    assert run.passed, run


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "int8"])
def test_torch_8_bit_types(torch, empty, dtype):
    wide = torch.int32 if dtype == "int8" else torch.float32

    def function(a, b):
        return (a.cpu().to(wide) @ b.cpu().to(wide)).to(a.device)

    run = ulpscope.check(function, like=empty(dtype), types={"c": wide}, requires=CHEAP)
    assert run.passed, run
    a = torch.arange(-6, 6).reshape(3, 4).to(empty(dtype))
    ulpscope.assert_product(a, a.T, function(a, a.T))


def test_torch_guards(torch, empty):
    def writes_past_the_end(a, b, out):
        torch.matmul(a, b, out=out)
        out.as_strided([1], [1], out.storage_offset() + out.numel()).zero_()

    options = dict(like=empty("float32"), out=True)
    run = ulpscope.check(torch.matmul, strided=True, transposed="b", requires=CHEAP, **options)
    assert run.passed, run
    run = ulpscope.check(writes_past_the_end, cases=SMALL, **options)
    assert run.failures[0].verdict.rule == "stray_access"


@pytest.mark.parametrize("name", ["jax.numpy", "cupy"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_other_libraries(name, dtype):
    library = pytest.importorskip(name)
    # On a GPU, JAX cuts f32 inputs to TF32 unless it is told not to.
    options = {"precision": "highest"} if name == "jax.numpy" else {}

    def matmul(a, b):
        return library.matmul(a, b, **options)

    random = np.random.default_rng(1)
    a, b = (library.asarray(random.standard_normal((40, 40)).astype(dtype)) for _ in range(2))
    ulpscope.assert_product(a, b.T, matmul(a, b.T))
    assert not ulpscope.compare(a, b, matmul(b, a))
    run = ulpscope.check(matmul, like=a, requires=CHEAP, flush=True)
    assert run.passed, run
    assert not ulpscope.check(lambda a, b: matmul(a[:, 1:], b[1:]), like=a, cases=SMALL)
