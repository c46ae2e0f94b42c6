"""Probes of kernels whose arithmetic is known by construction."""

from xml.etree import ElementTree

import pytest
from conftest import PLAIN_LOOP, RUSTICL, gemm_kernel, ulpscope

TERM = "x[t] * y[t * n]"
CUT = "as_float(as_uint({}) & 0xFFFFE000)"


def loop(step, start="", finish=""):
    return f"{start} for (int t = 0; t < k; ++t) {{ {step}; }} {finish}"


def lanes(count, index):
    return loop(
        f"lane[{index}] += {TERM}",
        f"volatile float lane[{count}] = {{0}};",
        f"for (int i = 0; i < {count}; ++i) sum += lane[i];",
    )


KNOWN = {
    "plain": (PLAIN_LOOP, "", {}),
    "reversed": (
        f"for (int t = k - 1; t >= 0; --t) sum += {TERM};",
        "",
        {"summation order": "in order, from the last term"},
    ),
    "lanes": (lanes(8, "t % 8"), "", {"summation order": "8 lanes"}),
    "blocks": (lanes(8, "t / 32"), "", {"summation order": "blocks of 32"}),
    "neighbours": (
        lanes(8, "t / 4 % 8"),
        "",
        {"summation order": "8 lanes, each taking 4 neighbours at a time"},
    ),
    "cut": (loop(f"sum += {CUT.format('x[t]')} * y[t * n]"), "", {"bits kept of a": "11"}),
    "wide": (
        loop("wide += (double)x[t] * y[t * n]", "double wide = 0;", "sum = wide;"),
        "",
        {"accumulator bits": "53"},
    ),
    "truncating": (
        loop("sum = convert_float_rtz(sum + (double)x[t] * y[t * n])"),
        'rounding = "truncate"',
        {"rounding": "toward zero"},
    ),
    "half": (
        loop(
            f"vstore_half(sum + {TERM}, 0, h); sum = vload_half(0, h)",
            "short s; half* h = (half*)&s;",
        ),
        'accumulate = "f16"',
        {"accumulator bits": "11"},
    ),
}
PLAIN = {
    "bits kept of a": "24",
    "bits kept of b": "24",
    "accumulator bits": "24",
    "rounding": "to nearest even",
    "summation order": "in order",
}


def found(outcome, subject):
    findings = outcome.run["findings"]
    return {f["property"]: f["found"] for f in findings if f["subject"].startswith(subject)}


@pytest.mark.parametrize("name", KNOWN)
def test_kernels(name):
    body, claim, differences = KNOWN[name]
    kernel = gemm_kernel(name, body, claim)
    outcome = ulpscope("probe", "--kernel", kernel, "--json", "probe.json", "--junit", "probe.xml")
    assert found(outcome, f"{name} at") == PLAIN | differences
    assert outcome.code == (1 if name == "cut" else 0)
    suites = ElementTree.parse("probe.xml").getroot()
    assert int(suites.get("tests")) == len(outcome.run["findings"])
    assert int(suites.get("failures")) == outcome.code


def test_devices():
    pocl = ulpscope("probe", "--json", "probe.json")
    assert found(pocl, "f32")["subnormal inputs"] == "kept"
    assert found(pocl, "f32")["fma(a, b, c)"] == "fused"
    assert found(pocl, "half")["vstore_half"] == "to nearest even"
    assert found(pocl, "with -cl-denorms-are-zero")["subnormal results"] == "flushed"
    rusticl = ulpscope("probe", "--json", "probe.json", env=RUSTICL)
    assert found(rusticl, "half")["vload_half"] == "exact for every half"
