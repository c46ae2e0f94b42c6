"""Every faulty kernel is caught and explained, and no right one is accused.

ULPSCOPE_SEEDS=100 tries the right kernels' whole quick suite with that many seeds.
"""

import os

import pytest
from conftest import AUDITED, ROOT, ulpscope

CORPUS = ROOT / "tests/corpus"
SYMPTOMS = dict(line.split(" | ") for line in (CORPUS / "expected.txt").read_text().splitlines())
SEEDS = int(os.environ.get("ULPSCOPE_SEEDS", 0))


def files(folder):
    return pytest.mark.parametrize(
        "path", sorted(CORPUS.glob(f"{folder}/*.toml")), ids=lambda p: p.stem
    )


@files("faulty")
def test_faulty(path):
    outcome = ulpscope("run", "--kernel", path, "--json", "run.json")
    assert outcome.code == 1, outcome.err
    reports = [" ".join(block.split()) for block in outcome.out.split("\n\n")]
    for kernel in (record["name"] for record in outcome.run["kernels"]):
        own = [report for report in reports if report.startswith(f"FAIL {kernel} on ")]
        assert SYMPTOMS[kernel] in " ".join(own), kernel
        assert len(own) <= 3
    assert set(outcome.statuses) <= {"pass", "fail", "skip", "inconclusive"}


@files("right")
@pytest.mark.parametrize("seed", range(1, SEEDS + 1) if SEEDS else [7])
def test_right(path, seed):
    part = [] if SEEDS else ["--shard", "2/3"]
    outcome = ulpscope(
        "run", "--kernel", path, "--seed", seed, *part, "--json", "run.json", env=AUDITED
    )
    assert outcome.code == 0, outcome.out
    passed = {result["kernel"] for result in outcome.results if result["status"] == "pass"}
    assert passed == {record["name"] for record in outcome.run["kernels"]}
