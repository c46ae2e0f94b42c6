"""No output may replace an input."""

import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import BROKEN_GEMM, PLAIN_LOOP, SMALL, gemm_kernel, run, ulpscope

OPERANDS = "--a a.npy --b model.safetensors:w"
RUN = "run --kernel child.toml --cases cases.txt --baseline known.toml"


@pytest.fixture(autouse=True)
def inputs(in_fresh_folder):
    ones = np.ones((2, 2), np.float32)
    np.save("a.npy", ones)
    np.save("got.npy", ones @ ones)
    header = json.dumps({"w": {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, 16]}}).encode()
    Path("model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + ones.tobytes())
    gemm_kernel("plain", '#include "loop.h"')
    Path("loop.h").write_text(PLAIN_LOOP)
    Path("child.toml").write_text('extends = "plain.toml"\n')
    for name in ("cases.txt", "x.journal", "y.journal.old"):
        Path(name).write_text(SMALL)
    Path("known.toml").write_text('[[known]]\nkernel = "other"\n')
    shutil.copy(Path(__file__).parent / "stored/run-1.json", "stored.json")
    os.symlink("got.npy", "soft")
    os.link("got.npy", "hard")
    os.symlink(".", "here")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"compare {OPERANDS} --got got.npy --json {name}"
            for name in ("got.npy", "./got.npy", "soft", "hard", "here/got.npy", "no/../got.npy")
        ),
        f"compare {OPERANDS} --got soft --html got.npy",
        f"reference {OPERANDS} --out a.npy",
        f"reference {OPERANDS} --out model.safetensors",
        f"reference {OPERANDS} --out model.safetensors:w",
        f"run {OPERANDS} --csv a.npy",
        f"{RUN} --write-baseline child.toml",
        *(
            f"{RUN} --json {name}"
            for name in ("plain.toml", "plain.cl", "loop.h", "cases.txt", "known.toml")
        ),
        f"{RUN} --json cases.txt --resume",
        "run --cases x.journal --json x",
        "run --cases y.journal.old --json y",
        "bench --kernel plain.toml --junit loop.h",
        "probe --kernel plain.toml --json plain.cl",
        "report stored.json --html stored.json",
    ],
)
def test_an_output_that_is_an_input_is_refused(command):
    before = contents()
    outcome = ulpscope(*command.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert "it is the input" in outcome.err
    assert contents() == before


def test_a_report_cannot_be_the_journal():
    assert "two reports" in run("plain.toml", SMALL, more=["--csv", "run.json.journal"]).err


def test_a_baseline_can_be_brought_up_to_date():
    more = ["--baseline", "known.toml", "--write-baseline", "./known.toml"]
    assert [run(BROKEN_GEMM, SMALL, more=more).code for _ in range(2)] == [1, 0]


def test_a_repro_cannot_replace_the_one_that_is_run():
    Path("kernel.toml").write_text(Path(gemm_kernel("wrong", "sum = 7;")).read_text())
    assert run("kernel.toml", SMALL, more=["--save-repro", "."]).code == 1
    (saved,) = Path().glob("kernel-*/kernel.toml")
    assert "it is the input" in run(saved, SMALL, more=["--save-repro", "."]).err
    assert run(saved, SMALL, more=["--save-repro", "elsewhere"]).code == 1
