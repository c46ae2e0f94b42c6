"""Bad usage and input, and files as people save them."""

import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import (
    BROKEN_GEMM,
    FAULTY_DRIVER,
    MY_GEMM,
    PLAIN_LOOP,
    PROGRAM,
    ROOT,
    SMALL,
    drivers,
    gemm_kernel,
    run,
    ulpscope,
)

SUBCOMMANDS = "devices list init run probe bench reference compare report diff".split()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--device", "abacus"], "unknown device 'abacus'"),
        (["--device", "7"], "unknown device '7'"),
        (["--kernel", "gemm_f64"], "unknown kernel 'gemm_f64'"),
        (["--kernel", "none.toml"], "cannot read none.toml"),
        (["--kernel", "my.cl"], "ulpscope init"),
        (["--case", "gemm/m=x"], "m must be a whole number"),
        (["--suite", "huge"], "quick, full, models"),
        (["--shard", "0/2"], "K from 1 to N"),
        (["--seed", "-1"], "bad seed"),
        (["--timeout", "0"], "more than zero"),
        (["--resume"], "--resume needs"),
        (["--json", "no/such/run.json"], "cannot write no/such/run.json"),
        (["--html", "."], "it is a folder"),
        (["--json", "x", "--csv", "./x"], "two reports"),
        (["--baseline", "none.toml"], "cannot read none.toml"),
        (["--kernel", MY_GEMM, "--case", "expand/c=2"], "no selected kernel does expand"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_usage_is_named(arguments, message):
    outcome = ulpscope("run", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    "libraries, message",
    [
        ([], "No OpenCL platform"),
        (["libMesaOpenCL.so.1"], "has no devices"),
        (["libnone.so"], "cannot open shared object"),
    ],
)
def test_no_device(libraries, message):
    env = drivers(*libraries)
    for subcommand in ("devices", "run"):
        outcome = ulpscope(subcommand, env=env)
        assert outcome.code == 2 and message in outcome.err


def test_an_unregistered_nvidia_driver_is_pointed_out():
    os.symlink(FAULTY_DRIVER, "libnvidia-opencl.so.1")
    vendors = drivers("libpocl.so.2")["OCL_ICD_VENDORS"]
    env = {"OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": vendors, "LD_LIBRARY_PATH": os.getcwd()}
    assert "echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors" in ulpscope("devices", env=env).out


def test_a_vendors_own_libopencl_needs_no_icd():
    vendors = drivers()["OCL_ICD_VENDORS"]
    env = {"OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": vendors, "LD_PRELOAD": FAULTY_DRIVER}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    outcome = run(MY_GEMM, SMALL, env=env)
    assert (outcome.statuses, outcome.err) == (["pass"], "")
    for name in ("first", "second"):
        Path(f"vendors/{name}.icd").write_text(f"lib{name}.so")
    assert run(MY_GEMM, SMALL, env=env).statuses == ["pass"]


def test_one_driver_under_two_names_is_one_device():
    library = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
    assert "#2" not in ulpscope("devices", env=drivers(library, "libpocl.so.2")).out


@pytest.mark.parametrize(
    "case, head, reason",
    [
        ("gemm/m=2000000000/n=2000000000/k=2000000000", "", "GiB of memory"),
        ("gemm/k=5", 'requires = ["k % 4 == 0"]', "requires k % 4 == 0"),
        ("gemm/alpha=2", "", "alpha = 1 only"),
        ("gemm/a_offset=2", "", "no a_offset"),
        ("gemm", 'extensions = ["cl_made_up"]', "lacks cl_made_up"),
        ("gemm", 'device = "gpu"', "for 'gpu' devices"),
    ],
)
def test_a_run_of_skips_does_not_pass(case, head, reason):
    outcome = run(gemm_kernel("plain", PLAIN_LOOP, head), case)
    assert outcome.code == 2 and reason in " ".join(outcome.out.split())


def test_a_constant_local_size_past_the_limit_is_a_skip():
    assert "work-group limit" in run(gemm_kernel("wide", PLAIN_LOOP, local=1 << 20), SMALL).out


def test_any_other_refused_launch_fails():
    path = Path(gemm_kernel("ragged", PLAIN_LOOP))
    path.write_text(path.read_text().replace("roundup(n, 8)", "n"))
    assert "CL_INVALID_WORK_GROUP_SIZE" in run(path, "gemm/n=9").results[0]["reason"]


@pytest.mark.parametrize(
    "old, new, message",
    [
        (', "k"]', "]", "plain.toml:6: args has 5 arguments, but the kernel takes 6"),
        ('"k"]', '"ulong: k"]', 'plain.toml:6: argument "ulong: k" does not fit'),
        ('"c", "m"', '"m", "c"', 'plain.toml:6: argument "m" does not fit'),
        ('"a", "b"', '"a", "a"', "plain.toml:6: no launch is given b"),
        ('"k"]', '"alpha"]', "alpha and beta are floats"),
        ('kernel = "gemm"', 'kernel = "gem"', "no kernel 'gem'; it has: gemm"),
        ('"m"]\nlocal', '"m / (k - 5)"]\nlocal', 'plain.toml:7: in "m / (k - 5)": division by'),
        ("local =", 'when = "m > 3"\nlocal =', "no launch admits"),
    ],
)
def test_a_file_that_does_not_fit_its_kernel(old, new, message):
    path = Path(gemm_kernel("plain", PLAIN_LOOP))
    path.write_text(path.read_text().replace(old, new))
    outcome = run(path, SMALL)
    assert outcome.code == 2 and message in outcome.err


def test_a_build_log_is_shown_once():
    outcome = run(gemm_kernel("typo", "sum = undeclared_name;"))
    assert outcome.code == 1 and set(outcome.statuses) == {"build_error"}
    assert outcome.out.count("undeclared identifier") == 1
    assert "typo.cl:7" in outcome.out


def test_init_writes_a_file_that_passes():
    shutil.copy(ROOT / "examples/my_gemm.cl", "my gemm.cl")
    assert ulpscope("init", "my gemm.cl", "--op", "gemm").code == 0
    assert run("my gemm.toml", SMALL, "gemm/m=9/n=2/k=7").statuses == ["pass", "pass"]
    assert "exists" in ulpscope("init", "my gemm.cl", "--op", "gemm").err


def test_init_asks_for_a_local_size_that_the_kernel_depends_on():
    gemm_kernel("plain", PLAIN_LOOP)
    text = Path("plain.cl").read_text()
    text = text.replace("get_global_id(0)", "get_group_id(0) * 4 + get_local_id(0)")
    Path("groups.cl").write_text(text)
    ulpscope("init", "groups.cl", "--op", "gemm")
    assert "<local size> is a placeholder" in run("groups.toml", SMALL).err
    Path("groups.toml").write_text(Path("groups.toml").read_text().replace("<local size>", "4"))
    assert run("groups.toml", "gemm/m=3/n=9/k=5").code == 0

    Path("fixed.cl").write_text("__attribute__((reqd_work_group_size(4, 1, 1))) " + text)
    ulpscope("init", "fixed.cl", "--op", "gemm")
    assert run("fixed.toml", "gemm/m=3/n=9/k=5").code == 0


def as_saved_on_windows(text):
    return b"\xef\xbb\xbf" + "".join(f"  {line} \r\n\r\n" for line in text.splitlines()).encode()


def test_files_as_people_save_them():
    Path("cases.txt").write_text(f"# Layers\n{SMALL}  # ragged\ngemm / m = 2 / k = 8")
    clean = run(BROKEN_GEMM, more=["--cases", "cases.txt", "--write-baseline", "known.toml"])
    assert clean.statuses == ["fail", "pass"]

    folder = Path("données 模型")
    folder.mkdir()
    for path in map(Path, (BROKEN_GEMM, ROOT / "examples/my_gemm.cl", "cases.txt", "known.toml")):
        (folder / path.name).write_bytes(as_saved_on_windows(path.read_text()))
    more = ["--cases", folder / "cases.txt", "--baseline", folder / "known.toml"]
    saved = run(folder / "broken_gemm.toml", more=more)
    assert saved.code == 0
    for field in ("case", "status", "output_hash"):
        assert [r[field] for r in saved.results] == [r[field] for r in clean.results]


def test_files_past_their_limits_are_refused():
    with open("huge.toml", "wb") as file:
        file.truncate(1 << 40)
    for option in ("--kernel", "--cases", "--baseline"):
        assert "larger than the limit" in ulpscope("run", option, "huge.toml").err
    Path("deep.json").write_text("[" * 1_000_000)
    assert "nested more than" in ulpscope("report", "deep.json").err
    Path("cases.txt").write_text("gemm\n\ngemm/m=0\n")
    assert "cases.txt:3: bad case" in ulpscope("run", "--cases", "cases.txt").err


def test_a_full_disk_is_an_error_and_loses_nothing():
    outcome = run(MY_GEMM, SMALL, more=["--csv", "/dev/full"])
    assert outcome.code == 2 and "No space left" in outcome.err
    before = Path("run.json").read_bytes()
    outcome = ulpscope(
        "report", shutil.copy("run.json", "copy.json"), "--json", "run.json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )  # fmt: skip
    assert "File too large" in outcome.err and Path("run.json").read_bytes() == before
    assert not list(Path().glob(".ulpscope*"))
    with open("/dev/full", "w") as full:
        assert (
            subprocess.run([PROGRAM, "list"], stdout=full, stderr=subprocess.PIPE).returncode == 2
        )


def test_help_has_examples_and_the_manual_has_every_option():
    assert ulpscope("--version").out.startswith("ulpscope ")
    manual = (ROOT / "docs/command-line.md").read_text()
    for subcommand in SUBCOMMANDS:
        text = ulpscope(subcommand, "--help").out
        assert f"Examples:\n  ulpscope {subcommand}" in text
        options = set(re.findall(r"--[a-z-]+", text))
        assert "--help" in options and not [option for option in options if option not in manual]


def test_help_shows_one_value_for_an_option_that_takes_one():
    lines = ulpscope("compare", "--help").out.splitlines()
    assert "OPERAND=TYPE  " in next(line for line in lines if line.startswith("  --type"))
