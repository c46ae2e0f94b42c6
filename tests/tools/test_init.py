"""`init` writes TOML that parses, and guesses only where it has grounds."""

from pathlib import Path

import pytest
import tomllib
from conftest import SMALL, run, ulpscope

BUFFERS = "global const float* a, global const float* b, global float* c"


def guessed(parameters, *more, op="gemm"):
    Path("k.cl").write_text(f"kernel void k({parameters}) {{}}")
    assert ulpscope("init", "k.cl", "--op", op, *more).code == 0
    return tomllib.loads(Path("k.toml").read_text())


@pytest.mark.parametrize(
    ("parameters", "op", "arguments"),
    [
        (f"{BUFFERS}, int ne00, int ne01, int ne02", "gemm", "a b c ? ? ?"),
        (f"{BUFFERS}, int A_step, int M, int N, int K", "gemm", "a b c ? m n k"),
        (f"{BUFFERS}, int strideA, int lda, int batch_count", "gemm", "a b c ? a_stride batch"),
        ("global float* x, global float* y, global float* z, int offset", "gemm", "a b c c_offset"),
        ("global float* w, global float* x, global float* y, global float* z", "gemm", "? ? ? ?"),
        (
            "global float* x, global float* b, global float* bias, global float* y",
            "fully_connected",
            "input weights bias output",
        ),
    ],
)
def test_guesses(parameters, op, arguments):
    file = guessed(parameters, op=op)
    assert " ".join(file["launch"][0]["args"]).replace("<fill in>", "?") == arguments


def test_no_macro_fills_a_placeholder():
    macros = ["FILL_IN=1", "BYTES=4", "LOCAL_SIZE=8", "SQUARE(x)=x*x", "N=1", "N=007"]
    file = guessed(f"{BUFFERS}, local float* tile, int x", *(f"-D{macro}" for macro in macros))
    assert file["defines"]["SQUARE(x)"] == "x*x" and file["defines"]["N"] == "007"
    assert "<bytes> is a placeholder" in run("k.toml", SMALL).err
