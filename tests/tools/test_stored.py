"""What the first release stored, and the files that were written for it, still open whole."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, repeated, ulpscope

STORED = ROOT / "tests/tools/stored"
FIRST = STORED / "0.1.0"
RUNS = [FIRST / f"{name}.json" for name in ("run", "bench", "probe", "compare")]


@pytest.mark.parametrize("path", [STORED / "run-1.json", *RUNS], ids=lambda path: path.name)
def test_a_run_keeps_every_field(path):
    assert ulpscope("report", path, "--json", "again.json").run == json.loads(path.read_text())


def test_runs_merge_into_every_format():
    formats = ["--html=all.html", "--markdown=all.md", "--csv=all.csv", "--junit=all.xml"]
    outcome = ulpscope("report", *RUNS, *formats, "--json", "all.json")
    assert outcome.code == 1 and len(outcome.results) == 49
    for text in (outcome.out, Path("all.md").read_text(), Path("all.html").read_text()):
        assert "FAIL: 43 passed, 2 failed, 4 skipped; 21 findings" in text
        assert "PoCL 3.1+debian" in text and "term is lost: the first" in " ".join(text.split())


@pytest.mark.parametrize(
    "run, baseline",
    [(STORED / "run-1.json", STORED / "baseline-1.toml"), (RUNS[0], FIRST / "known.toml")],
    ids=["run-1", "0.1.0"],
)
def test_a_baseline_still_excuses(run, baseline):
    assert ulpscope("report", run).code == 1
    assert ulpscope("report", run, "--baseline", baseline).code == 0


def test_kernel_files_and_cases_give_the_same_bits():
    def identities(run):
        # Which NaN comes of two is up to the CPU.
        return {
            (r["kernel"], r["case"], r["status"], "special" in r["case"] or r.get("output_hash"))
            for r in run["results"]
        }

    files = [FIRST / f"{name}.toml" for name in ("product", "layer", "wrong_layer", "expand")]
    cases = ["--cases", FIRST / "cases.txt", "--shrink-time", "0"]
    now = ulpscope("run", *repeated("--kernel", files), *cases, "--json", "run.json").run
    then = json.loads(RUNS[0].read_text())
    assert identities(now) == identities(then)
    assert [k["hash"] for k in now["kernels"]] == [k["hash"] for k in then["kernels"]]
    assert ulpscope("diff", RUNS[0], "run.json").code == 0


def test_a_repro_runs_as_its_readme_says():
    (stored,) = (FIRST / "repros").iterdir()
    folder = Path(shutil.copytree(stored, "repro"))
    lines = (folder / "README.txt").read_text().splitlines()
    command = next(line for line in lines if "ulpscope run" in line).split()[1:]
    element = next(line for line in lines if "[0, 0] got" in line).strip()
    operands = ["--input", "input.npy", "--weights", "weights.npy"]
    for arguments in (command, ["compare", *operands, "--got", "got.npy"]):
        outcome = ulpscope(*arguments, cwd=folder)
        assert outcome.code == 1 and element in outcome.out


def test_a_later_format_is_refused():
    Path("later.json").write_text('{"schema": 2, "results": []}')
    assert "its schema is 2" in ulpscope("report", "later.json").err
