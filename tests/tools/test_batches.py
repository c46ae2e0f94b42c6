"""Batches, a bias, activations and computed macros, from the command line."""

from pathlib import Path

import numpy as np
import pytest
from conftest import PLAIN_LOOP, ROOT, gemm_kernel, run, standalone, ulpscope

RANDOM = np.random.default_rng(16)
RIGHT = ROOT / "tests/corpus/right"


def normal(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def saved(**arrays):
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    return [word for name in arrays for word in (f"--{name}", f"{name}.npy")]


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((3, 4, 5), (3, 5, 6)),
        ((4, 5), (3, 5, 6)),
        ((5,), (2, 3, 5, 6)),
        ((2, 1, 4, 5), (3, 5, 6)),
        ((2, 1, 3, 4, 5), (4, 1, 5, 1)),
        ((2, 3, 4, 5), (5,)),
    ],
)
def test_arrays_broadcast_as_in_numpy(a_shape, b_shape):
    a, b = normal(*a_shape), np.asfortranarray(normal(*b_shape))
    assert ulpscope("reference", *saved(a=a, b=b), "--out", "ref.npy").code == 0
    wanted = a.astype("f8") @ b.astype("f8")
    assert np.load("ref.npy").shape == wanted.shape
    np.testing.assert_allclose(np.load("ref.npy"), wanted, rtol=0, atol=1e-14)
    assert ulpscope("compare", *saved(a=a, b=b, got=a @ b)).code == 0
    got = a @ b
    got.flat[-1] += 1e-3
    text = " ".join(ulpscope("compare", *saved(a=a, b=b, got=got)).out.split())
    assert "only the last " in text and "passes with" not in text


def test_grouped_heads_and_shapes_that_do_not_fit():
    a, b = normal(2, 6, 8, 9), normal(2, 3, 9, 7)
    assert ulpscope("compare", *saved(a=a, b=b, got=a @ b.repeat(2, axis=1))).code == 0
    tiled = ulpscope("compare", *saved(a=a, b=b, got=a @ np.tile(b, (1, 2, 1, 1))))
    assert "tile for repeat along heads" in " ".join(tiled.out.split())
    rolled = ulpscope("compare", *saved(a=a, b=b, got=np.roll(a @ b.repeat(2, axis=1), 1, 0)))
    assert "the wrong matrix of each factor" in " ".join(rolled.out.split())
    assert "must divide" in ulpscope("compare", *saved(a=a, b=normal(4, 9, 7), got=a)).err
    swapped = (a @ b.repeat(2, axis=1)).swapaxes(0, 1)
    assert "(2, 6, 8, 7)" in ulpscope("compare", *saved(a=a, b=b, got=swapped)).err


@pytest.mark.parametrize("bias_shape", [(7,), (8, 1)])
def test_a_bias_and_an_activation(bias_shape):
    a, b, bias = normal(3, 8, 90), normal(90, 7), normal(*bias_shape)
    files = saved(a=a, b=b, bias=bias, got=np.clip(a @ b + bias, -1, 2.5))
    assert ulpscope("compare", *files, "--activation", "clamp=-1,2.5").code == 0
    undeclared = ulpscope("compare", *files)
    assert undeclared.code == 1 and "--activation clamp=-1,2.5" in undeclared.out
    assert "LOW must be below" in ulpscope("compare", *files, "--activation", "clamp=3,1").err
    assert "choose from" in ulpscope("compare", *files, "--activation", "gelu").err


def test_a_kernel_runs_on_given_stacks():
    files = saved(a=normal(2, 4, 5, 6), b=normal(2, 2, 6, 7))
    outcome = run(RIGHT / "batched_strided.toml", more=files)
    assert outcome.statuses == ["pass"] and "b_heads_repeat=2" in outcome.results[0]["case"]


def test_a_stack_that_a_kernel_cannot_take_is_a_skip():
    assert "no batch" in run("gemm_f32_tiled", "gemm/batch=2").out
    batched = RIGHT / "batched_strided.toml"
    assert "does not divide" in run(batched, "gemm/heads=3/b_heads_repeat=2").out
    assert "overlap" in run(batched, "gemm/m=4/k=4/batch=2/a_batch_stride=15").out


def test_a_file_keeps_its_own_names_for_what_gemm_has_too():
    head = (
        'let = { heads = "m + 1", batch = "4" }\nscratch = { bias = { count = "heads * batch" } }'
    )
    kernel = gemm_kernel("older", PLAIN_LOOP, head)
    assert run(kernel, "gemm/m=3/n=4/k=5", "gemm/heads=2").statuses == ["pass", "skip"]


def test_computed_macros_take_a_bounded_number_of_builds():
    head = '[computed_defines]\nM = "m"\nK = "k"\nODD = { when = "n % 2" }'
    body = "for (int t = 0; t < K; ++t) sum = fma(x[t], y[t * n], sum);\n"
    body += "#ifdef ODD\nsum *= n % 2;\n#else\nsum *= 1 - n % 2;\n#endif"
    kernel = gemm_kernel("macros", body, head)
    assert run(kernel, "gemm/m=3/n=4/k=5", "gemm/m=2/n=3/k=7").statuses == ["pass", "pass"]
    listed = ulpscope("list", "--kernel", kernel, "--suite", "quick").out.split()
    cases = [dict(field.split("=") for field in case.split("/")[1:]) for case in listed]
    assert len({(case["m"], case["k"], int(case["n"]) % 2) for case in cases}) == 32


def test_a_repro_has_each_launch_its_source():
    faulty = ROOT / "tests/corpus/faulty/split_epilogue.toml:bias_per_part"
    outcome = run(faulty, "gemm/m=3/n=4/k=600/data=exact", more=["--save-repro", "repros"])
    (folder,) = Path("repros").iterdir()
    again = run(folder / "kernel.toml", outcome.results[0]["smallest"])
    assert again.statuses == ["fail"]
    assert "c[0, 0]: got" in standalone(folder).stdout


def test_a_repro_has_its_computed_macros_and_its_image1d():
    Path("cut.toml").write_text(
        f'extends = "{RIGHT}/image1d_weights.toml"\ncomputed_defines = {{ DEPTH = "k" }}\n'
        'activation = "relu6"'
    )
    assert run("cut.toml", "gemm/m=9/n=8/k=40", more=["--save-repro", "repros"]).code == 1
    (folder,) = Path("repros").iterdir()
    assert "#define DEPTH " in (folder / "repro.c").read_text()
    assert ", expected 6" in standalone(folder).stdout


def test_several_variables_are_aligned_together():
    head = 'requires = ["(m | n | k) % 4 == 0"]'
    listed = ulpscope(
        "list", "--kernel", gemm_kernel("fours", PLAIN_LOOP, head), "--suite", "quick"
    )
    sizes = [field[2:] for case in listed.out.split() for field in case.split("/")[1:4]]
    assert len(sizes) > 1000 and all(int(size) % 4 == 0 for size in sizes)
