"""Drivers that answer otherwise than PoCL, and machines that are short of something."""

import resource
from pathlib import Path

import pytest
from conftest import FAULTY_DRIVER, MY_GEMM, PLAIN_LOOP, SMALL, drivers, gemm_kernel, run, ulpscope

# OpenCL's numbers for its questions and answers.
GROUP_LIMIT, KERNEL_GROUP_LIMIT, PROFILE, EXTENSIONS = 0x1004, 0x11B0, 0x102E, 0x1030
SINGLE, HALF, NV_MAJOR, NV_MINOR = 0x101B, 0x1033, 0x4000, 0x4001
DENORM, INF_NAN, TO_NEAREST, TO_ZERO = 1, 2, 4, 8
EMBEDDED = {PROFILE: "EMBEDDED_PROFILE"}


def device_with(facts):
    text = ",".join(f"{key}={value}" for key, value in facts.items())
    return {"OCL_ICD_VENDORS": FAULTY_DRIVER, "FAULT_FACTS": text}


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_a_ragged_launch_fails_whatever_limit_the_kernel_reports():
    kernel = gemm_kernel("ragged", PLAIN_LOOP)
    edit(kernel, "roundup(n, 8)", "n")
    cases = [f"gemm/m={m}/n=9/k={2 * m}" for m in range(100, 900, 100)]
    outcome = run(kernel, *cases, "gemm/n=8", env=device_with({KERNEL_GROUP_LIMIT: 4}))
    assert outcome.statuses == ["fail"] * 8 + ["pass"]


def test_a_group_past_the_reported_limit_is_tried():
    assert run(MY_GEMM, SMALL, env=device_with({GROUP_LIMIT: 16})).statuses == ["pass"]


@pytest.mark.parametrize("capability, reason", [("75", "lacks sm_80"), ("80", "clBuildProgram")])
def test_tensor_cores_need_ampere(capability, reason):
    facts = {EXTENSIONS: "cl_nv_device_attribute_query"}
    facts |= {NV_MAJOR: capability[0], NV_MINOR: capability[1]}
    env = device_with(facts) | {"FAULT_NAME": "NVIDIA", "FAULT": "build:resources"}
    assert reason in run("gemm_f16f32_tensor", SMALL, env=env).out


@pytest.mark.parametrize(
    "log",
    [
        "ptxas error : Entry function 'gemm' uses too much shared data (0xc400 bytes, 0xc000 max)",
        "error: local memory limit exceeded (98304) in gemm",
    ],
)
def test_too_much_local_memory_to_build_is_a_skip(log):
    outcome = run(MY_GEMM, SMALL, env=device_with({}) | {"FAULT_LOG": log})
    assert outcome.code == 2 and "limit on local memory" in outcome.out


def test_long_is_optional_in_the_embedded_profile():
    def statuses(extensions):
        env = device_with(EMBEDDED | {EXTENSIONS: extensions})
        return run("gemm_f32_padded", SMALL, more=["--kernel", MY_GEMM], env=env).statuses

    assert statuses("cl_khr_icd") == ["skip", "pass"]
    assert statuses("cl_khr_icd cles_khr_int64") == ["pass", "pass"]


def half_kernel(load, store):
    kernel = gemm_kernel(
        "halves",
        "for (int t = 0; t < k; ++t) { const float v = vload_half(t, x);"
        f" sum = fma({load}, y[t * n], sum); }}",
        'operands = { a = { type = "f16" }' + (', c = { type = "f16" } }' if store else " }"),
    )
    edit("halves.cl", "float* a", "half* a")
    edit("halves.cl", "float *x = a + row * k, *y", "half* x = a + row * k; global const float* y")
    if store:
        edit("halves.cl", "float* c", "half* c")
        edit("halves.cl", "c[row * n + col] = sum", f"{store}(sum, row * n + col, c)")
    return kernel


def test_vload_half_may_flush_only_in_the_embedded_profile():
    kernel = half_kernel("fabs(v) < 0x1p-14f ? 0 : v", "")
    case = "gemm/m=16/n=16/k=16/data=subnormal"
    no_subnormals = {EXTENSIONS: "cl_khr_fp16", HALF: INF_NAN | TO_NEAREST}
    assert run(kernel, case, env=device_with(no_subnormals)).statuses == ["fail"]
    assert run(kernel, case, env=device_with(EMBEDDED)).statuses == ["pass"]


@pytest.mark.parametrize("config, status", [(TO_ZERO, "pass"), (TO_NEAREST, "fail"), (0, "fail")])
def test_halves_may_round_toward_zero_only_where_the_device_says_so(config, status):
    env = device_with({EXTENSIONS: "cl_khr_fp16", HALF: config})
    kernel = half_kernel("v", "vstore_half_rtz")
    assert run(kernel, "gemm/m=16/n=16/k=16", env=env).statuses == [status]


def test_a_device_may_lack_infinities():
    kernel = gemm_kernel("finite", PLAIN_LOOP + "if (!isfinite(sum)) sum = 0;")
    case = "gemm/m=16/n=16/k=16/data=special"
    assert run(kernel, case).statuses == ["fail"]
    assert run(kernel, case, env=device_with(EMBEDDED | {SINGLE: TO_NEAREST})).statuses == ["pass"]


def test_an_embedded_mad_is_no_evidence_against_anyone():
    kernel = gemm_kernel("rough", "for (int t = 1; t < k; ++t) sum = mad(x[t], y[t * n], sum);")
    assert run(kernel, SMALL, env=device_with(EMBEDDED)).results[0]["evidence"].endswith("try fma")


@pytest.mark.parametrize("value, head", [("int", "i32"), ("uint", "i32"), ("double", "f32")])
def test_a_scalar_is_passed_as_what_its_typedef_stands_for(value, head):
    types = ", ".join(f'{name} = {{ type = "{head}" }}' for name in "abc")
    body = "for (int t = 0; t < k; ++t) sum += x[t] * y[t * n]; sum *= alpha;"
    kernel = gemm_kernel("scaled", body, f"operands = {{ {types} }}")
    edit("scaled.cl", "float", "uint" if head == "i32" else "float")
    edit("scaled.cl", "int k)", "int k, Value alpha)")
    edit("scaled.cl", "kernel void", f"typedef {value} Value;\nkernel void")
    edit(kernel, '"k"]', '"k", "alpha"]')
    assert run(kernel, SMALL + "/alpha=-3").statuses == ["pass"]


def test_an_argument_must_fit_what_a_typedef_stands_for():
    kernel = gemm_kernel("plain", PLAIN_LOOP)
    edit("plain.cl", "int k)", "int k, Pair pair)")
    edit("plain.cl", "kernel void", "typedef float2 Pair;\nkernel void")
    edit(kernel, '"k"]', '"k", "int2: 1, 2"]')
    assert "does not fit parameter 'float2 pair'" in run(kernel, SMALL).err


@pytest.mark.parametrize(
    "fault", ["allocate:memory", "allocate:resources", "run:memory", "run:kill"]
)
def test_a_shortage_is_tried_again_and_is_then_a_skip(fault):
    env = device_with({}) | {"FAULT": fault}
    assert run(MY_GEMM, SMALL, env=env | {"FAULT_ONCE": "struck"}).statuses == ["pass"]
    outcome = run(MY_GEMM, SMALL, env=env)
    assert outcome.code == 2 and "suspect" not in outcome.out
    assert "not enough memory" in outcome.out or "stopped from outside" in outcome.out


def test_a_limit_on_address_space_makes_skips():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1500 << 20, 1500 << 20))

    if ulpscope("--version", preexec_fn=limit).code != 0:
        pytest.skip("a sanitizer needs more address space")
    cases = [SMALL, "gemm/a_offset=600000000", "gemm/m=4000/n=4000", "gemm/m=20000/n=20000"]
    Path("cases.txt").write_text("\n".join(cases))
    arguments = ["--kernel", "gemm_f32_padded", "--cases", "cases.txt", "--json", "run.json"]
    outcome = ulpscope("run", *arguments, preexec_fn=limit, env={"POCL_MAX_PTHREAD_COUNT": "2"})
    assert outcome.code == 0, outcome.out
    assert outcome.statuses[:2] + outcome.statuses[3:] == ["pass", "skip", "skip"]


def test_a_missing_linker_is_not_the_kernels_fault():
    Path("ld").write_text("#!/bin/sh\nexit 127\n")
    Path("ld").chmod(0o755)
    here = str(Path.cwd())
    env = drivers("libpocl.so.2") | {"POCL_CACHE_DIR": here, "PATH": here, "COMPILER_PATH": here}
    outcome = run(MY_GEMM, SMALL, env=env)
    assert outcome.code == 1
    assert outcome.results[0]["evidence"].endswith("suspect the driver or its installation")
