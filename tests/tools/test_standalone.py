"""A repro's C program fails as its kernel did, and passes once the fault is gone."""

import re
from pathlib import Path

import pytest
from conftest import PLAIN_LOOP, ROOT, SMALL, gemm_kernel, run, standalone


def mended(folder, pattern, replacement):
    program = folder / "repro.c"
    program.write_text(re.sub(pattern, replacement, program.read_text()))
    return standalone(folder)


@pytest.mark.parametrize(
    "kernel, case, shown",
    [
        ("gemm_image.toml:swaps_lanes", "gemm/m=2/n=5/k=4/data=exact", "c[0, 0]: got "),
        ("gemm_split.toml:parts_in_16_bits", "gemm/m=8/n=8/k=900/data=normal", " within "),
        ("gemm_half.toml:output_saturates", "gemm/m=16/n=16/k=9/data=special", "inf"),
        ("gemm_integer.toml:high_bits_first", "gemm/m=2/n=2/k=8/data=exact", "c[0, 0]: got "),
        ("batched.toml:heads_tiled", "gemm/m=2/n=3/k=4/heads=6/b_heads_repeat=2", "c[2, 0]: got "),
        ("epilogue.toml:activation_before_bias", "gemm/m=8/n=8/k=8/data=special", "]: got "),
        ("expand_image.toml:first_sample_only", "expand/n=2/c=3/n_times=2", "output[3, 0]: got "),
    ],
)
def test_faults_of_the_corpus(kernel, case, shown):
    path = f"{ROOT}/tests/corpus/faulty/{kernel}"
    assert run(path, case, more=["--save-repro", "repros"]).code == 1
    (folder,) = Path("repros").iterdir()
    outcome = standalone(folder)
    assert outcome.returncode == 1 and shown in outcome.stdout and "expected" in outcome.stdout
    assert mended(folder, r"#define FAULT \w+", "#define FAULT NONE").returncode == 0


@pytest.mark.parametrize(
    "fault, shown",
    [
        ("c[m * n] = 1;", "byte 4 of c, which is no output"),
        ("*(volatile global float*)8 = 1;", "killed by signal"),
        ("no such statement;", "clBuildProgram returned"),
    ],
)
def test_failures_that_are_no_wrong_output(fault, shown):
    kernel = gemm_kernel('"odd" ??= \\', f'{PLAIN_LOOP} /* " é ??/ */ /*<*/{fault}/*>*/')
    assert run(kernel, SMALL, more=["--save-repro", "repros"]).code == 1
    (folder,) = Path("repros").iterdir()
    outcome = standalone(folder)
    assert outcome.returncode == 1 and shown in outcome.stdout
    assert standalone(folder, "an abacus").returncode == 2
    assert mended(folder, r"/\*<\*/.*/\*>\*/", "").returncode == 0
