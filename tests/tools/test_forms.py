"""Generated kernels, and runs that go on for a time."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import FAULTY_DRIVER, MY_GEMM, RUSTICL, SMALL, drivers, run, standalone, ulpscope

OCLGRIND = {
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
    "ASAN_OPTIONS": "new_delete_type_mismatch=0",
}
LANES = "form/gemm/partials=4/pick=mask/counter=uint/restrict=yes"
NESTED_DO = "form/gemm/rows=2/loop=do/unroll=2/steps=2"


def identities(outcome):
    return sorted((r["kernel"], r["case"], r["status"]) for r in outcome.results)


def driver_is(outcome, *versions):
    return outcome.run["devices"][0]["driver_version"].startswith(versions)


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is missing")
def test_forms_are_right_and_clean_under_oclgrind():
    outcome = ulpscope("run", "--forms", 50, "--seed", 5, "--json", "run.json", env=OCLGRIND)
    assert outcome.code == 0, outcome.out
    assert len({r["kernel"] for r in outcome.results if r["status"] == "pass"}) >= 40
    assert len(outcome.out.splitlines()) < 15


def test_a_form_is_listed_and_shown():
    names = [line.split()[0] for line in ulpscope("list", "--forms", 5).out.splitlines()[1:]]
    assert len(set(names)) == 5 and all(name.startswith("form/") for name in names)
    assert names[0] not in ulpscope("list", "--forms", 5, "--seed", 2).out.split()
    assert "sum[t & 3] += x * y;" in ulpscope("list", "--kernel", LANES, "--source").out


def test_shards_and_jobs_change_no_result():
    def forms(path, *more):
        return ulpscope("run", "--forms", 6, "--shrink-time", 0, "--json", path, *more, env=RUSTICL)

    whole = forms("whole.json", "--jobs", 1)
    parts = [forms(f"{i}.json", "--shard", f"{i}/2", "--jobs", 3) for i in (1, 2)]
    first, second = ({r["kernel"] for r in part.results} for part in parts)
    assert first and second and not first & second
    merged = ulpscope("report", "1.json", "2.json", "--json", "all.json")
    assert identities(merged) == identities(whole)

    stored = json.loads(Path("whole.json").read_text())
    stored["results"][0]["reason"] = "kept"
    Path("whole.json").write_text(json.dumps(stored | {"results": stored["results"][:7]}))
    resumed = forms("whole.json", "--resume")
    assert identities(resumed) == identities(whole) and resumed.results[0]["reason"] == "kept"


def test_forms_that_reduce_alike_are_one_finding():
    """PoCL 3.1 and 6.0 miscompile partial sums that take terms in turn."""
    more = ["--kernel", LANES + "/launch=hinted", "--jobs", 1]
    outcome = run(LANES, more=[*more, "--save-repro", "repros", "--write-baseline", "known.toml"])
    if not driver_is(outcome, "3.1", "6.0"):
        assert outcome.code == 0
        return
    failures = [result for result in outcome.results if result["status"] == "fail"]
    assert {result["reduced"] for result in failures} == {"form/gemm/partials=4"}
    text = " ".join(outcome.out.split())
    assert text.count("FAIL 2 of 2 forms") == 1 and "trigger 4 partial sums" in text
    assert "the driver is at fault" in text and "passes with -cl-opt-disable" in text
    assert "/m=1/n=1/" in failures[0]["smallest"]
    assert ulpscope(*shlex.split(failures[0]["command"])[1:]).code == 1

    (folder,) = Path("repros").iterdir()
    assert len((folder / "kernel.cl").read_text().splitlines()) < 25
    assert standalone(folder).returncode == 1
    assert standalone(folder, env=RUSTICL).returncode == 0

    Path("run.json").rename("pocl.json")
    assert run(LANES, more=[*more, "--baseline", "known.toml"]).code == 0
    assert run(LANES, more=more, env=RUSTICL).code == 0
    difference = ulpscope("diff", "run.json", "pocl.json")
    assert difference.code == 1 and "reduce to form/gemm/partials=4" in difference.out


def test_a_compiler_that_dies_is_reduced_too():
    """rusticl 22.3 aborts over an unrolled do loop that holds another loop."""
    outcome = run(NESTED_DO, more=["--save-repro", "repros"], env=RUSTICL)
    if not driver_is(outcome, "22.3"):
        assert outcome.code == 0
        return
    assert outcome.statuses == ["crash", "skip", "skip", "skip", "skip"]
    assert "/loop=do/unroll=2" in outcome.results[0]["reduced"]
    (folder,) = Path("repros").iterdir()
    assert "killed by signal" in standalone(folder, env=RUSTICL).stdout
    assert standalone(folder).returncode == 0


def test_for_goes_on_with_seed_after_seed():
    outcome = run(MY_GEMM, "gemm/m=3/n=4/k=5", SMALL, more=["--for", "2s", "--seed", 7])
    cases = [result["case"] for result in outcome.results]
    assert outcome.code == 0 and set(outcome.statuses) == {"pass"}
    assert len(cases) == len(set(cases)) and cases.count(SMALL) <= 1
    seeds = [int(case.rpartition("=")[2]) for case in cases if case != SMALL]
    assert seeds == list(range(7, 7 + len(seeds)))

    # A run that is resumed keeps what it had, however little time it is given.
    more = ["--for", "0.001s", "--seed", 7, "--resume"]
    assert set(identities(run(MY_GEMM, "gemm/m=3/n=4/k=5", SMALL, more=more))) >= set(
        identities(outcome)
    )


def test_for_draws_new_forms():
    outcome = ulpscope(
        "run", "--forms", 1, "--for", "4s", "--shrink-time", 0, "--json", "run.json", env=RUSTICL
    )
    names = {result["kernel"] for result in outcome.results}
    assert names == {record["name"] for record in outcome.run["kernels"]}
    assert len(names) == len({result["case"].split("seed=")[1][:2] for result in outcome.results})
    assert "not_run" not in outcome.statuses


def test_for_ends_when_no_seed_can_change_anything():
    assert run(MY_GEMM, SMALL, more=["--for", "1h"]).statuses == ["pass"]
    lacking = drivers(FAULTY_DRIVER)
    assert run("gemm_f16f32_tensor", "gemm/m=3", more=["--for", "1h"], env=lacking).code == 2


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--forms 0", "from 1 to 20000"),
        ("--forms 20001", "from 1 to 20000"),
        ("--forms 3 --kernel gemm_f32_tiled", "not both"),
        ("--forms 3 --jobs none", "bad --jobs"),
        ("--kernel form/gemm/rows=5", "unknown rows '5'"),
        ("--for 1h30", "bad duration"),
        ("--for soon", "bad duration"),
        ("--for 0s", "more than zero"),
    ],
)
def test_bad_usage(arguments, message):
    outcome = ulpscope("run", *arguments.split())
    assert outcome.code == 2 and message in outcome.err


def test_a_run_of_the_built_in_kernels_points_to_forms():
    case = ["--case", "expand/n=1"]
    assert ulpscope("run", *case).out.splitlines()[-1].endswith(" run --forms 300")
    assert "--forms" not in ulpscope("run", "--kernel", "expand_f32_buffer", *case).out
