"""The built-in kernels, on real drivers."""

import shlex
import shutil
from pathlib import Path

import pytest
from conftest import (
    BROKEN_GEMM,
    MY_GEMM,
    PLAIN_LOOP,
    PROGRAM,
    RUSTICL,
    SMALL,
    gemm_kernel,
    repeated,
    run,
    ulpscope,
)

TINY = [
    "gemm/m=1/n=1/k=1",
    "gemm/m=7/n=19/k=21/data=exact",
    "gemm/m=3/n=5/k=40/alpha=2/beta=-2/a_offset=1/b_offset=2/c_offset=3/c_stride=9",
    "gemm/m=4/n=8/k=300",
    "fully_connected/batch=3/inputs=20/outputs=9",
    "fully_connected/batch=1/inputs=37/outputs=5",
    "fully_connected/batch=9/inputs=18/outputs=11/data=exact",
    "expand/n=2/c=3/h=2/w=3/c_times=3/h_times=2/w_times=2",
    "expand/c=8/w=5/n_times=2/c_times=2/data=special",
]

QUANTISED_LAYERS = [f"fully_connected_{block}" for block in ("q4_0", "q8_0", "q4_k", "q6_k")]


def kernels_that_passed(outcome):
    return {result["kernel"] for result in outcome.results if result["status"] == "pass"}


def test_the_quick_suite_passes():
    outcome = ulpscope("run", "--json", "run.json")
    assert outcome.code == 0, outcome.out
    assert outcome.statuses.count("pass") > 4000
    assert len(kernels_that_passed(outcome)) >= 20
    # A command is never wrapped, however long the path of the program is.
    lines = outcome.out.replace(shlex.quote(str(PROGRAM)), "ulpscope").splitlines()
    assert max(map(len, lines)) <= 100
    assert "\r" not in outcome.err


def test_small_cases_pass_on_rusticl():
    outcome = ulpscope("run", *repeated("--case", TINY), "--json", "run.json", env=RUSTICL)
    assert outcome.code == 0, outcome.out
    assert len(kernels_that_passed(outcome)) >= 15


def test_q8_0_and_q4_k_layers_pass_on_rusticl():
    # The other two meet that driver's fault with padded structs, which docs/drivers.md describes.
    kernels = repeated("--kernel", ["fully_connected_q8_0", "fully_connected_q4_k"])
    case = "fully_connected/batch=9/inputs=512/outputs=3/data=exact"
    outcome = ulpscope("run", *kernels, "--case", case, "--json", "run.json", env=RUSTICL)
    assert outcome.statuses == ["pass"] * 2, outcome.out


OCLGRIND = {
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "ASAN_OPTIONS": "new_delete_type_mismatch=0",  # Oclgrind deletes its images as buffers.
}
needs_oclgrind = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is missing")


@needs_oclgrind
def test_they_are_clean_under_oclgrind():
    outcome = ulpscope("run", *repeated("--case", TINY), "--json", "run.json", env=OCLGRIND)
    assert outcome.code == 0, outcome.out
    assert {"gemm_f32_tuned", "gemm_f32_tuned:gpu", "gemm_i8:gpu"} < kernels_that_passed(outcome)
    assert len(kernels_that_passed(outcome)) >= 25


def assert_clean_under_oclgrind(kernels, shapes):
    cases = [f"fully_connected/batch={m}/inputs={k}/outputs={n}/data=exact" for m, k, n in shapes]
    arguments = [*repeated("--kernel", [f"{k}:gpu" for k in kernels]), *repeated("--case", cases)]
    outcome = ulpscope("run", *arguments, "--json", "run.json", env=OCLGRIND)
    assert outcome.statuses == ["pass"] * (len(kernels) * len(cases)), outcome.out


@needs_oclgrind
def test_each_block_type_is_decoded_for_gpus():
    assert_clean_under_oclgrind(QUANTISED_LAYERS, [(1, 512, 9), (17, 256, 17)])


@needs_oclgrind
def test_each_path_of_a_quantised_layer_for_gpus():
    # Several pieces an item; few rows; wide tiles with a split k; tall tiles; large tiles.
    shapes = [(1, 2080, 3), (3, 96, 9), (9, 288, 19), (17, 32, 5), (33, 32, 65)]
    assert_clean_under_oclgrind(["fully_connected_q4_0"], shapes)


@needs_oclgrind
def test_oclgrind_catches_a_stray_read_that_does_no_harm():
    kernel = gemm_kernel("peek", PLAIN_LOOP + "if (((volatile global float*)x)[k] == 7) sum = 0;")
    assert run(kernel, SMALL).code == 0
    outcome = run(kernel, SMALL, env=OCLGRIND)
    assert outcome.code == 1
    assert "Invalid read" in outcome.results[0]["reason"]


def test_clblast_is_judged_like_any_kernel():
    Path("cases.txt").write_text("gemm/m=7/n=9/k=33/alpha=2/beta=0.5/a_offset=3/b_stride=11\n")
    outcome = ulpscope("run", "--kernel", "clblast", "--cases", "cases.txt", "--json", "run.json")
    assert outcome.statuses == ["pass"]
    assert 0 < outcome.results[0]["bound_used"] < 1


def test_bench_times_only_what_is_right():
    outcome = ulpscope(
        "bench", "--kernel", MY_GEMM, "--kernel", BROKEN_GEMM, "--case", "gemm/m=40/n=50/k=61",
        "--json", "bench.json", "--csv", "bench.csv",
    )  # fmt: skip
    rows = {result["kernel"]: result for result in outcome.results}
    assert outcome.code == 1
    assert rows["broken_gemm"]["status"] == "fail" and "seconds" not in rows["broken_gemm"]
    for row in (rows["my_gemm"], rows["reference"], rows["eigen_f32"]):
        assert 0 < row["seconds_p10"] <= row["seconds"] <= row["seconds_p90"]
        assert abs(row["gflops"] * row["seconds"] * 1e9 - 2 * 40 * 50 * 61) < 1e-3
    assert rows["my_gemm"]["peak_share"] > 0 and rows["eigen_f32"]["max_ulp"] > 0
    assert "against the host" in outcome.out
