"""Runs that meet crashes, hangs and kills."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import (
    BROKEN_GEMM,
    FAULTY_DRIVER,
    MY_GEMM,
    PLAIN_LOOP,
    PROGRAM,
    SMALL,
    drivers,
    gemm_kernel,
    repeated,
    run,
    short_suite,
    ulpscope,
)

CASES = [f"gemm/m={m}/n=4/k=5" for m in (1, 2, 3)]
DEADLINES = ["--timeout", "3", "--build-timeout", "3"]
ENDLESS = PLAIN_LOOP + "while (m == 2 && ((volatile global float*)x)[0] != 77) {}"


@pytest.fixture(autouse=True)
def warm_cache(in_fresh_folder):
    """So that a short deadline is not spent compiling."""
    assert run(MY_GEMM, SMALL).code == 0


def test_a_wild_write_is_put_down_to_its_case():
    kernel = gemm_kernel("wild", PLAIN_LOOP + "if (m == 2) c[1L << 42] = sum;")
    outcome = run(kernel, *CASES)
    assert (outcome.code, outcome.statuses) == (1, ["pass", "crash", "pass"])
    assert outcome.results[1]["phase"] == "run"
    assert outcome.results[1]["smallest"].startswith("gemm/m=2/n=1/k=1/")


def test_an_endless_loop_is_put_down_to_its_case():
    kernel = gemm_kernel("endless", ENDLESS)
    assert run(kernel, CASES[0]).code == 0
    assert run(kernel, *CASES, more=["--timeout", "3"]).statuses == ["pass", "timeout", "pass"]


def test_a_kernel_that_keeps_crashing_is_given_up_alone():
    kernel = gemm_kernel("wild", "c[1L << 42] = sum;")
    cases = [f"gemm/k={k}" for k in range(1, 14)]
    outcome = run(kernel, *cases, more=["--kernel", MY_GEMM])
    assert outcome.statuses == ["crash"] * 10 + ["not_run"] * 3 + ["pass"] * 13


@pytest.mark.parametrize("phase", ["open", "build", "run"])
@pytest.mark.parametrize("kind", ["crash", "hang", "exit", "corrupt"])
def test_a_lost_worker_is_replaced(phase, kind):
    env = drivers(FAULTY_DRIVER) | {"FAULT": f"{phase}:{kind}", "FAULT_ONCE": "struck"}
    outcome = run(MY_GEMM, *CASES, more=DEADLINES, env=env)
    assert outcome.code == 1
    assert outcome.statuses == ["timeout" if kind == "hang" else "crash", "pass", "pass"]
    assert outcome.results[0]["phase"] == phase
    assert f"faulty driver: {phase}:{kind}" in outcome.results[0]["reason"]
    assert "\x1b" not in outcome.out


@pytest.mark.parametrize("phase", ["list", "teardown"])
@pytest.mark.parametrize("kind", ["crash", "hang", "exit"])
def test_one_broken_driver_does_not_hide_another(phase, kind):
    env = drivers(FAULTY_DRIVER, "libpocl.so.2") | {"FAULT": f"{phase}:{kind}"}
    outcome = run(MY_GEMM, SMALL, more=DEADLINES, env=env)
    *cases, driver = outcome.results
    assert outcome.code == 1
    assert [r["status"] for r in cases] == ["pass"] * (1 if phase == "list" else 2)
    assert driver["status"] == ("timeout" if kind == "hang" else "crash")
    assert (driver["kernel"], driver["phase"]) == ("(driver)", phase)


@pytest.mark.parametrize("fault", ["open:crash", "open:resources", "build:crash", "run:crash"])
def test_a_device_that_keeps_dying_is_given_up(fault):
    env = drivers(FAULTY_DRIVER, "libpocl.so.2") | {"FAULT": fault}
    outcome = run(MY_GEMM, *CASES, env=env)
    assert outcome.statuses == ["crash", "crash", "not_run"] + ["pass"] * 3
    assert "device was given up" in outcome.results[2]["reason"]


@pytest.mark.parametrize("phase", ["list", "open", "build", "run", "teardown"])
def test_what_a_driver_prints_disturbs_nothing(phase):
    outcome = run(MY_GEMM, SMALL, env=drivers(FAULTY_DRIVER) | {"FAULT": f"{phase}:print"})
    assert outcome.code == 0 and "faulty driver" not in outcome.out


@pytest.mark.parametrize("phase, status", [("build", "build_error"), ("run", "fail")])
def test_out_of_resources_is_a_failure(phase, status):
    outcome = run(MY_GEMM, SMALL, env=drivers(FAULTY_DRIVER) | {"FAULT": f"{phase}:resources"})
    assert outcome.statuses == [status]
    assert "CL_OUT_OF_RESOURCES" in outcome.results[0]["reason"]


def wait_until(condition):
    for _ in range(6000):
        if answer := condition():
            return answer
        time.sleep(0.005)
    pytest.fail("waited in vain")


def start(*arguments):
    return subprocess.Popen(
        [PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def journal_lines():
    try:
        return Path("run.json.journal").read_bytes().count(b"\n")
    except FileNotFoundError:
        return 0


def start_hanging_run():
    """Returns once the first case is on disk and the second is about to hang."""
    Path("cases.txt").write_text("\n".join(CASES))
    arguments = ["run", "--kernel", gemm_kernel("endless", ENDLESS), "--cases", "cases.txt"]
    process = start(*arguments, "--json", "run.json", "--junit", "run.xml")
    wait_until(lambda: journal_lines() == 2)
    return process, arguments


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_no_worker_outlives_a_kill():
    process, _ = start_hanging_run()
    workers = subprocess.check_output(["pgrep", "-P", str(process.pid)], text=True).split()
    assert workers and all(map(is_running, workers))
    process.kill()
    process.wait()
    wait_until(lambda: not any(map(is_running, workers)))


def test_ctrl_c_leaves_valid_reports_to_resume():
    process, arguments = start_hanging_run()
    assert "another run is writing" in ulpscope(*arguments, "--json", "run.json").err
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    stopped = ulpscope("report", "run.json", "--json", "copy.json")
    assert (stopped.code, stopped.statuses) == (1, ["pass", "not_run", "not_run"])
    assert 'errors="2"' in Path("run.xml").read_text()
    resumed = ulpscope(*arguments, "--json", "run.json", "--resume", "--timeout", "3")
    assert resumed.statuses == ["pass", "timeout", "pass"]


def test_fifty_kills_change_nothing():
    wild = gemm_kernel("wild", PLAIN_LOOP + "if (k == 36864 && m == 4) c[1L << 42] = sum;")
    arguments = ["run", "--kernel", MY_GEMM, "--kernel", BROKEN_GEMM, "--kernel", wild]
    arguments += short_suite()
    unbroken = ulpscope(*arguments, "--json", "unbroken.json")
    assert {"pass", "fail", "crash"} == set(unbroken.statuses)

    os.remove("run.json")
    dice = random.Random(1)
    for kill in range(50):
        # Kills land at start-up, between cases, and during the diagnosis at the end.
        lines = min(journal_lines() + dice.randrange(50), len(unbroken.results)) * (kill % 5 != 0)
        process = start(*arguments, "--json", "run.json", "--resume")
        wait_until(lambda: journal_lines() >= lines or process.poll() is not None)  # noqa: B023
        time.sleep(dice.uniform(0, 0.1 if lines == 0 else 0.002))
        process.kill()
        process.wait()
    assert ulpscope(*arguments, "--json", "run.json", "--resume").results == unbroken.results
    assert not Path("run.json.journal").exists()
    assert ulpscope(*arguments, "--json", "run.json", "--resume").results == unbroken.results


def test_resume_takes_what_is_whole_and_refuses_what_changed():
    kernel = gemm_kernel("plain", '#include "loop.h"')
    Path("loop.h").write_text(PLAIN_LOOP)
    env = drivers(FAULTY_DRIVER)
    first = run(kernel, *CASES, env=env)
    marked = first.results[0] | {"output_hash": "from the journal"}
    lines = [json.dumps(first.run | {"results": []}), json.dumps(marked), '{"case": "gemm/m']
    Path("run.json.journal").write_text("\n".join(lines))

    def resume(*more, **changes):
        return run(kernel, *CASES, more=["--resume", *more], env=env | changes)

    assert "had seed 1" in resume("--seed", "2").err
    assert "driver of faulty has changed" in resume(FAULT_DRIVER="2.0").err
    assert "cases" in resume("--case", SMALL).err
    Path("loop.h").write_text(PLAIN_LOOP + ";")
    assert "kernel plain has changed" in resume().err
    Path("loop.h").write_text(PLAIN_LOOP)
    assert resume().results == [marked] + first.results[1:]


def test_resume_tries_a_timeout_again_only_with_another_deadline():
    def resume(seconds, **env):
        more = ["--resume", "--timeout", seconds]
        return run(MY_GEMM, SMALL, more=more, env=vendors | env).statuses

    vendors = drivers(FAULTY_DRIVER)
    assert resume("0.5", FAULT="run:hang") == ["timeout"]
    assert resume("0.5") == ["timeout"]
    assert resume("60") == ["pass"]


@pytest.mark.parametrize("report, fault", [("--json", ""), ("--csv", ""), ("--csv", "run:crash")])
def test_resume_after_a_finished_run_starts_afresh_if_the_kernel_changed(report, fault):
    env = drivers(FAULTY_DRIVER)
    kernel = gemm_kernel("plain", "sum = 7;")
    arguments = ["run", "--kernel", kernel, *repeated("--case", CASES), report, "out", "--resume"]
    assert ulpscope(*arguments, env=env | {"FAULT": fault}).code == 1
    assert Path("out.journal").exists() == bool(fault)
    gemm_kernel("plain", PLAIN_LOOP)
    assert "PASS: 3 passed" in ulpscope(*arguments, env=env).out


def test_a_crash_is_shrunk():
    kernel = gemm_kernel(
        "fatal", PLAIN_LOOP + "if (k > 5 && n > 2) *(volatile global float*)8 = 1;"
    )
    (result,) = run(kernel, "gemm/m=40/n=33/k=70", more=["--shrink-time", "200"]).results
    assert result["status"] == "crash" and result["smallest"].startswith("gemm/m=1/n=3/k=6/")
