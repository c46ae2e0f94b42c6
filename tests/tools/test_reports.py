"""Reports, baselines, shards and differences."""

import csv
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import (
    BROKEN_GEMM,
    FAULTY_DRIVER,
    MY_GEMM,
    PLAIN_LOOP,
    RUSTICL,
    SMALL,
    drivers,
    gemm_kernel,
    run,
    short_suite,
    ulpscope,
)

WHOLE = "gemm/m=3/n=4/k=8/data=normal/seed=1"  # Passes with the broken kernel too.
HOSTILE = "=1+1 $(touch pwned); '\"<b>&*\x01\udcff"


def test_hostile_text_stays_text():
    env = drivers(FAULTY_DRIVER) | {"FAULT_NAME": HOSTILE}
    kernel = gemm_kernel("@x $(touch pwned) 'y'", "sum = 1;")
    noisy = gemm_kernel("noisy", "\n#error ]]> PLACE\n")
    Path("noisy.cl").write_bytes(Path("noisy.cl").read_bytes().replace(b"PLACE", b"\xff\x01"))
    more = [
        "--kernel",
        noisy,
        "--junit",
        "run.xml",
        "--csv",
        "run.csv",
        "--write-baseline",
        "known",
    ]
    outcome = run(kernel, SMALL, more=more, env=env)
    name = HOSTILE[:-2] + "\ufffd\ufffd"
    assert outcome.statuses == ["fail", "build_error"]
    assert outcome.results[0]["device"] == name

    suites = ElementTree.parse("run.xml").getroot()
    assert (suites.get("tests"), suites.get("failures"), suites.get("errors")) == ("2", "1", "1")
    assert suites[0].get("name").endswith(name) and "]]>" in suites[1].find("testcase/error").text
    with open("run.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["device"] for row in rows] == ["'" + name] * 2
    assert rows[0]["kernel"].startswith("'@x") and float(rows[0]["max_ulp"]) > 0
    assert None not in rows[0] and None not in rows[0].values()

    command = outcome.results[0]["command"]
    assert name in shlex.split(command)
    assert subprocess.run(command, shell=True, env=env | {"PATH": "/usr/bin"}).returncode == 1
    assert not Path("pwned").exists()
    assert run(kernel, SMALL, more=["--kernel", noisy, "--baseline", "known"], env=env).code == 0


def test_a_stored_run_reads_back_whole():
    first = run(BROKEN_GEMM, SMALL, WHOLE, "gemm/m=8/n=8/k=7/data=special", "gemm/alpha=2")
    assert first.run["kernels"][0]["hash"] and first.run["devices"][0]["driver_version"]
    again = ulpscope("report", "run.json", "--json", "again.json")
    assert (again.code, again.run, again.out) == (1, first.run, first.out)


def test_junit_has_only_what_jenkins_allows():
    """Of each element: the attributes that it needs, those that it may have, and its children."""
    counts, outcome = {"tests", "failures", "errors"}, (set(), {"type", "message"}, set())
    rules = {
        "testsuites": (set(), counts | {"name"}, {"testsuite"}),
        "testsuite": (counts | {"name"}, {"skipped", "timestamp"}, {"properties", "testcase"}),
        "properties": (set(), set(), {"property"}),
        "property": ({"name", "value"}, set(), set()),
        "testcase": ({"name"}, {"classname"}, {"failure", "error", "skipped", "system-out"}),
        "system-out": (set(), set(), set()),
    } | dict.fromkeys(["failure", "error", "skipped"], outcome)
    run(BROKEN_GEMM, WHOLE, "gemm/k=4")
    Path("run.json").rename("old.json")
    run(BROKEN_GEMM, SMALL, WHOLE, "gemm/alpha=2", more=["--junit", "run.xml"])
    ulpscope("probe", "--junit", "probe.xml")
    ulpscope("diff", "old.json", "run.json", "--junit", "diff.xml")
    nodes = [
        n for name in ("run", "probe", "diff") for n in ElementTree.parse(f"{name}.xml").iter()
    ]
    assert {node.tag for node in nodes} == set(rules)
    for node in nodes:
        needed, optional, children = rules[node.tag]
        assert needed <= set(node.attrib) <= needed | optional
        assert {child.tag for child in node} <= children


def test_baselines():
    assert run(BROKEN_GEMM, SMALL, WHOLE, more=["--write-baseline", "known.toml"]).code == 1
    known = ["--baseline", "known.toml"]
    same = run(BROKEN_GEMM, SMALL, WHOLE, more=[*known, "--junit", "run.xml"])
    assert (same.code, same.statuses) == (0, ["fail", "pass"])
    assert ElementTree.parse("run.xml").getroot().get("failures") == "0"

    assert run(BROKEN_GEMM, SMALL, WHOLE, more=["--resume"]).code == 1

    news = run(BROKEN_GEMM, "gemm/k=7", more=known)
    assert news.code == 1
    assert "1 new failures" in news.out and "1 missing" in news.out and SMALL in news.out

    def with_entry(entry):
        Path("known.toml").write_text(f"[[known]]\nkernel = 'broken_*'\n{entry}")
        return run(BROKEN_GEMM, SMALL, WHOLE, more=known)

    assert "1 fixed" in with_entry("case = 'gemm/m=3/*'").out
    assert with_entry("case = '*/k=5/*'\ndevice = '*'\ndriver = '[0-9]*'").code == 0
    for other in ("driver = '0.1'", "device = 'abacus'", "status = 'crash'", "case = '*/k=6/*'"):
        assert with_entry(other).code == 1
    assert "known.toml:3: unknown key 'cases'" in with_entry("cases = '*'").err


def test_shards_merge_into_the_whole():
    def identities(outcome):
        return sorted((r["case"], r["status"], r["output_hash"]) for r in outcome.results)

    arguments = ["run", "--kernel", MY_GEMM, *short_suite()]
    whole = ulpscope(*arguments, "--json", "run.json")
    for index in (1, 2, 3):
        ulpscope(*arguments, "--shard", f"{index}/3", "--json", f"{index}.json")
    merged = ulpscope("report", "3.json", "1.json", "2.json", "--json", "all.json")
    assert merged.code == 0 and identities(merged) == identities(whole)
    ulpscope(*arguments, "--shard", "3/3", "--seed", "2", "--json", "other.json")
    for files, message in [
        (["1.json", "3.json"], "missing shard 2/3"),
        (["1.json", "2.json", "2.json", "3.json"], "shard 2/3 is given twice"),
        (["1.json", "2.json", "other.json"], "differ in their kernels, cases or seeds"),
        (["all.json", "run.json"], "is given twice"),
    ]:
        outcome = ulpscope("report", *files)
        assert outcome.code == 2 and message in outcome.err


def test_a_doubled_failure_is_refused_but_may_stand_beside_its_timing():
    run(BROKEN_GEMM, SMALL)
    ulpscope("bench", "--kernel", BROKEN_GEMM, "--case", SMALL, "--json", "bench.json")
    both = ulpscope("report", "run.json", "bench.json", "--json", "both.json")
    assert both.statuses == ["fail", "fail"]
    assert ulpscope("report", "both.json").code == 1
    assert "is given twice" in ulpscope("report", "run.json", "run.json").err


def test_diff():
    cases = ["gemm/m=9/n=9/k=2000/data=positive", "gemm/m=2", "gemm/m=3"]
    run(gemm_kernel("mine", PLAIN_LOOP + "if (m == 2) sum = 0;"), *cases)
    Path("run.json").rename("old.json")
    halves = (
        "float odd = 0; for (int t = 0; t < k; ++t)"
        "  if (t % 2) odd = fma(x[t], y[t * n], odd); else sum = fma(x[t], y[t * n], sum);"
        "sum += odd; if (m == 3) sum = 0;"
    )
    run(gemm_kernel("mine", halves), *cases, env=RUSTICL)
    outcome = ulpscope("diff", "old.json", "run.json")
    assert outcome.code == 1
    assert "1 regressions, 1 fixes, 1 with changed output bits" in outcome.out
    assert " x0." in outcome.out and "kernel mine has changed" in outcome.out
    assert ulpscope("diff", "old.json", "old.json").code == 0


def test_a_repro_runs_again_elsewhere():
    kernel = gemm_kernel("mine", '#include "loop.h"', 'include = ["lib"]\ndefines = { FIRST = 1 }')
    Path("lib").mkdir()
    Path("lib/loop.h").write_text(PLAIN_LOOP.replace("t = 0", "t = k > 2 ? FIRST : 0"))
    assert run(kernel, SMALL, more=["--save-repro", "repros"]).code == 1
    Path("lib/loop.h").unlink()
    (folder,) = Path("repros").iterdir()
    a, b, expected, got = (np.load(folder / f"{n}.npy") for n in ("a", "b", "expected", "got"))
    assert a.shape == (1, 3) and expected == a @ b and got == a[:, 1:] @ b[1:]
    assert "global [8, 1], local [8, 1]" in (folder / "launch.txt").read_text()
    readme = (folder / "README.txt").read_text()
    command = next(line for line in readme.splitlines() if "ulpscope run" in line)
    assert "one term is lost: the first" in ulpscope(*command.split()[1:], cwd=folder).out


PRIVATE_LANES = (
    "float lane[4] = {0, 0, 0, 0};"
    "for (int t = 0; t < k; ++t) lane[t & 3] = fma(x[t], y[t * n], lane[t & 3]);"
    "sum = lane[0] + lane[1] + lane[2] + lane[3];"
)


def test_a_miscompile_is_put_down_to_the_driver():
    """PoCL 3.1 and 6.0 miscompile this right kernel. Any other driver must simply pass."""
    env = drivers("libpocl.so.2", "libRusticlOpenCL.so.1") | {"RUSTICL_ENABLE": "llvmpipe"}
    outcome = run(gemm_kernel("lanes", PRIVATE_LANES, local=1), "gemm/k=8/data=exact", env=env)
    pocl, rusticl = outcome.results
    assert rusticl["status"] == "pass"
    if pocl["status"] != "pass":
        assert outcome.run["devices"][0]["driver_version"].startswith(("3.1", "6.0"))
        assert "passes with -cl-opt-disable, passes on llvmpipe" in pocl["reason"]
        assert "suspect the driver's compiler" in " ".join(outcome.out.split())


def test_loops_that_a_driver_cuts_short_are_put_down_to_it():
    """Mesa 22.3's llvmpipe ends a work-item's loops after 65535 turns."""
    (result,) = run(
        gemm_kernel("plain", PLAIN_LOOP), "gemm/k=70000/data=exact", env=RUSTICL
    ).results
    assert result["status"] == "pass" or result["reason"].endswith("65535: suspect the driver")


def test_a_wrong_layout_in_the_file_is_pointed_out():
    kernel = gemm_kernel("plain", PLAIN_LOOP, 'operands.b.layout = "col"')
    assert 'passes with layout = "row" for b:' in run(kernel, SMALL).results[0]["reason"]

    # Even where the kernel has a fault of its own, and the mistake makes it stray.
    path = Path(gemm_kernel("ragged", PLAIN_LOOP.replace("t < k", "t < k / 4 * 4")))
    source = Path("ragged.cl")
    source.write_text(source.read_text().replace("c[row * n + col]", "c[col * stride + row]"))
    source.write_text(source.read_text().replace("int k)", "int k, int stride)"))
    path.write_text(path.read_text().replace('"k"]', '"k", "c_stride"]'))
    (result,) = run(path, SMALL).results
    assert result["rule"] == "stray_access"
    assert result["evidence"].endswith('layout = "col" for c: suspect the kernel file')


KAHAN = (
    "float lost = 0; for (int t = 0; t < k; ++t) {"
    "  const float term = fma(x[t], y[t * n], -lost), next = sum + term;"
    "  lost = (next - sum) - term; sum = next; }"
)


@pytest.mark.parametrize(
    "body, claim",
    [
        (KAHAN, "finite = true"),
        (PLAIN_LOOP.replace("x[t]", "as_float(as_uint(x[t]) & 0xFFFFE000)"), 'inputs = "tf32"'),
        (PLAIN_LOOP.replace("x[t]", "as_float(as_uint(x[t]) & 0xFFFF0000)"), 'inputs = "bf16"'),
    ],
)
def test_a_claim_that_describes_the_failure_is_suggested(body, claim):
    cases = [f"gemm/m=16/n=16/k=9/data={data}" for data in ("special", "normal")]
    outcome = run(gemm_kernel("mine", body), *cases)
    assert outcome.results[0]["evidence"].endswith(f"pass with {claim} in the kernel file")
    assert run(gemm_kernel("mine", body, claim), *cases).code == 0


def test_the_elements_shown_are_those_that_the_reason_counts():
    (result,) = run(gemm_kernel("half", "if (row == 2) return; sum = NAN;"), SMALL).results
    assert result["reason"].startswith("4 of 12 outputs were never written")
    assert [element["index"][0] for element in result["worst"]] == [2, 2, 2]


def test_a_broken_kernel_is_put_down_to_the_kernel():
    env = drivers("libpocl.so.2", "libRusticlOpenCL.so.1") | {"RUSTICL_ENABLE": "llvmpipe"}
    outcome = run(BROKEN_GEMM, SMALL, env=env)
    assert all(r["reason"].endswith("suspect the kernel") for r in outcome.results)
    assert "also fails on llvmpipe" in outcome.results[0]["reason"]
    assert len(run(BROKEN_GEMM).out.splitlines()) < 30
