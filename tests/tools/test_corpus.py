"""Every faulty kernel is caught and explained, and no right one is accused.

A faulty kernel gets its quick suite in parts, cheapest first, until it is caught. A right one gets
a shard. ULPSCOPE_SEEDS=100 gives each the whole suite instead, a right one with that many seeds.
"""

import math
import os
import re
from pathlib import Path

import pytest
from conftest import AUDITED, ROOT, repeated, ulpscope

CORPUS = ROOT / "tests/corpus"
SYMPTOMS = dict(line.split(" | ") for line in (CORPUS / "expected.txt").read_text().splitlines())
SEEDS = int(os.environ.get("ULPSCOPE_SEEDS", 0))


def files(folder):
    return pytest.mark.parametrize(
        "path", sorted(CORPUS.glob(f"{folder}/*.toml")), ids=lambda p: p.stem
    )


def parts_of_the_suite(path):
    """Small stacks, the small cases that every seed has, and the rest in three classes of cost.

    Before them comes a thin sample of the first two, which is enough for most faults.
    """
    cases, others = (
        ulpscope("list", "--kernel", path, "--suite", "quick", "--seed", seed).out.split()
        for seed in (1, 2)
    )
    common = {case.replace("seed=2", "seed=1") for case in others}
    parts = [[], [], [], [], []]
    for case in cases:
        sizes = [int(size) for size in re.findall(r"=(\d+)", case.split("/data=")[0])]
        cost = math.prod(sizes) + 100 * max(sizes)
        part = 1 if case in common and cost < 1e7 else 2 + (cost > 1e6) + (cost > 1e8)
        if case.startswith("gemm/") and len(sizes) > 3 and cost < 1e7:
            part = 0
        parts[part].append(case)
    return [part for part in [(parts[0] + parts[1])[::17], *parts] if part]


@files("faulty")
def test_faulty(path):
    selected = [path]
    for part in [None] if SEEDS else parts_of_the_suite(path):
        Path("cases.txt").write_text("\n".join(part or []))
        arguments = [*repeated("--kernel", selected), *(["--cases", "cases.txt"] if part else [])]
        outcome = ulpscope("run", *arguments, "--json", "run.json")
        assert set(outcome.statuses) <= {"pass", "fail", "crash", "skip", "inconclusive"}
        reports = [" ".join(block.split()) for block in outcome.out.split("\n\n")]
        missed = []
        for kernel in (record["name"] for record in outcome.run["kernels"]):
            own = [report for report in reports if report.startswith(f"FAIL {kernel} on ")]
            assert len(own) <= 3
            if SYMPTOMS[kernel] in " ".join(own):
                assert outcome.code == 1
            else:
                missed.append(kernel)
        if not missed:
            return
        selected = [str(path) + kernel.removeprefix(path.stem) for kernel in missed]
    pytest.fail(f"not caught as expected: {missed}")


@files("right")
@pytest.mark.parametrize("seed", range(1, SEEDS + 1) if SEEDS else [7])
def test_right(path, seed):
    part = [] if SEEDS else ["--shard", "12/16"]
    outcome = ulpscope(
        "run", "--kernel", path, "--seed", seed, *part, "--json", "run.json", env=AUDITED
    )
    assert outcome.code == 0, outcome.out
    passed = {result["kernel"] for result in outcome.results if result["status"] == "pass"}
    assert passed == {record["name"] for record in outcome.run["kernels"]}
