"""Kernel files, the terminal, and the program that comes with the package."""

import os
import pty
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import ulpscope

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SMALL = "gemm/m=5/n=7/k=21/data=exact/seed=1"


def test_kernel_files_need_no_worker_on_the_path():
    assert ulpscope.check_kernel(EXAMPLES / "my_gemm.toml", cases=SMALL, devices="cpu").passed
    broken = ulpscope.check_kernel(EXAMPLES / "broken_gemm.toml", cases=SMALL)
    assert not broken and broken.failures[0].smallest
    with pytest.raises(ulpscope.Error, match="missing.toml"):
        ulpscope.check_kernel("missing.toml")


def test_ctrl_c_stops_a_kernel_that_hangs():
    Path("hang.cl").write_text("""
        kernel void hang(global float* a, global float* b, volatile global float* c) {
          for (;;) c[0] = 1;
        }""")
    Path("hang.toml").write_text("""
        op = "gemm"
        source = "hang.cl"
        launch = [{ kernel = "hang", args = ["a", "b", "c"], global = [1] }]""")
    timer = threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    start = time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            ulpscope.check_kernel("hang.toml", cases=[f"gemm/m={m}" for m in range(1, 6)])
    finally:
        timer.cancel()
    assert time.monotonic() - start < 45, "it waited for the deadlines"
    assert ulpscope.check_kernel(EXAMPLES / "my_gemm.toml", cases=SMALL)


@pytest.mark.parametrize("options, is_shown", [("", True), ("progress=False", False)])
def test_a_terminal_has_a_progress_bar(options, is_shown):
    script = f"""
import time, numpy, ulpscope
slow = lambda a, b: time.sleep(0.06) or a @ b
ulpscope.check(slow, like=numpy.empty(0, "f4"), cases=["gemm/m=1", "gemm/m=2"], {options})
"""
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-B", "-c", script], stderr=theirs, check=True)
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    assert (b"[############............] 1 of 2 cases, 0 failed" in shown) == is_shown
    assert shown.endswith(b"\r\033[Kend" if is_shown else b"end")


def test_the_program():
    command = [sys.executable, "-B", "-m", "ulpscope"]
    assert ulpscope.__version__ in subprocess.check_output([*command, "--version"], text=True)
    assert subprocess.run([*command, "compare"], capture_output=True).returncode == 2
