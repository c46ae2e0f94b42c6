"""Faults of access that a tolerant device hides: far indexes, stale local memory, and what only
Oclgrind sees."""

import shutil
from pathlib import Path

import pytest
from conftest import AUDITED, BROKEN_GEMM, PLAIN_LOOP, SMALL, gemm_kernel, run, ulpscope

FAR_SOURCE = """
#define AT(name, row, col) (global float*)((global char*)name + (name##_index)( \\
    (name##_offset + (ulong)(row) * name##_stride + (col)) * 4))
kernel void far(global float* a, global float* b, global float* c, int m, int n, int k,
                ulong a_offset, int a_stride, int c_offset, int c_stride) {
  const int col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int t = 0; t < k; ++t) sum = fma(*AT(a, row, t), b[t * n + col], sum);
  *AT(c, row, col) = sum;
  if (SPILL && row == m - 1) *AT(c, row, n) = 0;
}
"""


def far_kernel(a_index="ulong", c_index="ulong", spill=0):
    Path("far.cl").write_text(FAR_SOURCE)
    Path("far.toml").write_text(
        'op = "gemm"\nsource = "far.cl"\n'
        f'defines = {{ a_index = "{a_index}", c_index = "{c_index}", SPILL = {spill} }}\n'
        '[[launch]]\nkernel = "far"\nglobal = ["n", "m"]\nlocal = [1, 1]\n'
        'args = ["a", "b", "c", "m", "n", "k", "ulong: a_offset", "a_stride", "c_offset",'
        ' "c_stride"]\n'
    )
    return "far.toml"


def run_far(kernel, place):
    """With one case of five rows, which reaches just past 2^31 or 2^32 bytes."""
    outcome = run(kernel, f"gemm/m=5/n=3/k=7/data=exact/{place}")
    if "the device's" in outcome.out or "not enough memory" in outcome.out:
        pytest.skip("PoCL's buffers are too small on this machine")
    return outcome.results[0]


@pytest.mark.parametrize("place", [f"a_offset={2**30 + 1}", f"c_stride={2**27 + 1}"])
def test_a_far_operand_passes(place):
    assert run_far(far_kernel(), place)["status"] == "pass"


@pytest.mark.parametrize(
    "index, place, edge",
    [
        ({"a_index": "int"}, f"a_offset={2**29}", "a reaches past 2^31 bytes"),
        ({"a_index": "uint"}, f"a_offset={2**30}", "a reaches past 2^32 bytes"),
        ({"c_index": "uint"}, f"c_stride={2**28 + 9000}", "c reaches past 2^32 bytes"),
    ],
)
def test_a_wrapped_index_is_caught_and_explained(index, place, edge):
    result = run_far(far_kernel(**index), place)
    assert result["status"] in ("fail", "crash")
    assert f"{edge}: suspect an index that wraps at 32 bits" in result["evidence"]


def test_a_far_row_has_guards():
    reason = run_far(far_kernel(spill=1), f"c_stride={2**27}")["reason"]
    assert f"a gap in c was written, at element {2**29 + 3}" in reason


def test_what_a_kernel_or_a_device_cannot_take_is_a_skip():
    outcome = run(far_kernel(), SMALL, f"gemm/c_offset={2**31}", f"gemm/m=9/a_offset={2**40}")
    assert outcome.statuses == ["pass", "skip", "skip"]
    assert "cannot hold 2147483648" in outcome.results[1]["reason"]
    assert "allocation limit" in outcome.results[2]["reason"]


def test_stale_local_memory_times_zero_is_caught():
    body = "volatile local float tile[64]; if (k > 99) tile[k % 64] = 1;" + PLAIN_LOOP
    kernel = gemm_kernel("stale", body + "sum += tile[(col + k) % 64] * (m < 0);")
    outcome = run(kernel, *(f"gemm/m={m}/n=4/k=5" for m in range(1, 21)))
    assert outcome.code == 1
    assert "local memory is read before it is written" in " ".join(outcome.out.split())
    assert "never set" in " ".join(outcome.out.split())


needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is missing")
PEEK = "if (((volatile global float*)x)[k] == 7) sum = 0;"
RACE = "volatile local int flag; flag = col; if (flag < 0) sum = 0;"
MISALIGNED = "const float2 v = *(global const float2*)x; if (v.x == 7 && v.y == 7) sum = 0;"


@needs_oclgrind
@pytest.mark.parametrize(
    "fault, report", [(PEEK, "Invalid read"), (RACE, "data race"), (MISALIGNED, "not aligned")]
)
def test_oclgrind_sees_what_the_device_forgives(fault, report):
    Path("fault.h").write_text(f"\n\n{fault}\n")
    kernel = gemm_kernel("lucky", f'{PLAIN_LOOP}\n#include "fault.h"', "defines = { A = 1, B = 2 }")
    assert run(kernel, SMALL).code == 0
    (result,) = run(kernel, SMALL, env=AUDITED).results
    assert result["status"] == "fail" and report in result["reason"]
    assert f"fault.h:3 `{fault}`" in result["reason"]


@needs_oclgrind
def test_a_kernel_in_opencl_c_3_is_audited_too():
    kernel = gemm_kernel("peek", PLAIN_LOOP + PEEK, 'options = "-cl-std=CL3.0"')
    assert run(kernel, SMALL).statuses == ["pass"]
    assert "Invalid read" in run(kernel, SMALL, env=AUDITED).results[0]["reason"]


@needs_oclgrind
def test_a_suite_gives_oclgrind_a_few_cases():
    kernel = gemm_kernel("peek", PLAIN_LOOP + PEEK.replace("== 7", "== 7.7e7f"))
    outcome = ulpscope("run", "--kernel", kernel, "--json", "run.json", env=AUDITED)
    assert 1 <= outcome.statuses.count("fail") <= 8


@needs_oclgrind
@pytest.mark.parametrize(
    "legal",
    [
        'printf("Invalid row %d\\n", row);',
        "float tile[2][2] = {{0}}; ((volatile float*)tile)[k % 4] = 1; sum *= tile[0][k % 4];",
        "sum += __builtin_bitreverse32(m) == 77;",
    ],
)
def test_oclgrinds_own_limits_fail_nothing(legal):
    assert run(gemm_kernel("legal", PLAIN_LOOP + legal), "gemm/m=3/n=4/k=7", env=AUDITED).code == 0


@needs_oclgrind
def test_evidence_says_what_it_shows():
    def evidence(kernel, env=AUDITED):
        return run(kernel, SMALL, env=env).results[0]["evidence"]

    assert "does not tell the kernel from the driver" in evidence(BROKEN_GEMM, {})
    assert evidence(BROKEN_GEMM).endswith("also fails on Oclgrind Simulator: suspect the kernel")
    overrun = gemm_kernel("overrun", PLAIN_LOOP.replace("t < k", "t <= k"))
    assert "overrun.cl:7 `for (int t = 0; t <= k;" in evidence(overrun)
    on_pocl_alone = gemm_kernel("odd", PLAIN_LOOP + "\n#ifndef __SPIR64__\nsum += 1;\n#endif")
    assert "passes on Oclgrind Simulator: suspect the driver" in evidence(on_pocl_alone)
