"""What `diff` makes of cases that are no longer tested, and of probes."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import ulpscope


def store(path, statuses=None, findings=(), device="one"):
    results = [
        {"case": f"gemm/m={m}/n=1/k=1/data=exact/seed=1", "kernel": "mine", "device": device}
        | {"status": status, "reason": "" if status == "pass" else f"why {m}"}
        for m, status in (statuses or {}).items()
    ]
    records = {"devices": [{"name": device}], "kernels": [{"name": "mine"}]}
    found = [{"device": device, "subject": "f32"} | finding for finding in findings]
    Path(path).write_text(
        json.dumps({"schema": 1, "findings": found, "results": results} | records)
    )


def diff():
    outcome = ulpscope("diff", "old.json", "new.json", "--json=diff.json", "--junit", "diff.xml")
    changes = json.loads(Path("diff.json").read_text())["changes"]
    suites = ElementTree.parse("diff.xml").getroot()
    assert (outcome.code == 1) == (int(suites.get("failures")) + int(suites.get("errors")) > 0)
    return outcome, [change["change"] for change in changes]


@pytest.mark.parametrize(
    "old, new, code, changes, shown",
    [
        ("pass", "skip", 1, ["untested"], "pass -> skip: why 2"),
        ("pass", "not_run", 1, ["untested"], "pass -> not_run: why 2"),
        ("pass", None, 1, ["untested"], "does not have this case"),
        ("pass", "crash", 1, ["regression"], "pass -> crash: why 2"),
        ("fail", "skip", 0, ["lost"], "ran only in the old run"),
        ("fail", "fail", 0, [], "0 regressions"),
        ("fail", "pass", 0, ["fix"], "1 fixes"),
        ("skip", "fail", 0, ["added"], "ran only in the new run"),
    ],
)
def test_only_a_lost_pass_exits_1(old, new, code, changes, shown):
    store("old.json", {1: "pass", 2: old})
    store("new.json", {1: "pass"} | ({2: new} if new else {}), device="two")
    outcome, found = diff()
    assert (outcome.code, found) == (code, changes) and shown in outcome.out


def test_probe_findings():
    fused = {"property": "mad", "found": "fused"}
    kept = {"property": "subnormals", "found": "kept"}
    store("old.json", findings=[fused, kept])
    store("new.json", findings=[fused | {"found": "not fused"}, kept])
    outcome, changes = diff()
    assert (outcome.code, changes) == (0, ["finding"]) and "fused -> not fused" in outcome.out
    store("new.json", findings=[fused, kept | {"found": "flushed", "contradicts": True}])
    outcome, changes = diff()
    assert (outcome.code, changes) == (1, ["regression"]) and "kept -> flushed" in outcome.out


def test_a_run_is_never_written_over():
    store("old.json", {1: "pass"})
    before = Path("old.json").read_text()
    assert ulpscope("diff", "old.json", "old.json", "--json", "./old.json").code == 2
    assert Path("old.json").read_text() == before
