"""The figures that reports lead with, the accuracy report, and how it names devices."""

import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import (
    BROKEN_GEMM,
    FAULTY_DRIVER,
    MY_GEMM,
    PLAIN_LOOP,
    SMALL,
    drivers,
    gemm_kernel,
    repeated,
    run,
    ulpscope,
)


def result(data, k, ulp, outputs=100, **more):
    """A pass whose 99% is 10 times its median, and whose largest error is alarming."""

    def errors(unit):
        return {"max": 6e7 * unit, "p50": ulp * unit, "p99": 10 * ulp * unit}

    return {
        "case": f"gemm/m=1/n={outputs}/k={k}/data={data}/seed=1",
        "kernel": "mine",
        "device": "chip",
        "status": "pass",
        "outputs": outputs,
        "ulp": errors(1),
        "rel": errors(2**-24),
    } | more


def report(*results, **fields):
    """The terminal's text with single spaces, and the Markdown."""
    Path("made.json").write_text(json.dumps({"schema": 1, "results": results} | fields))
    out = ulpscope("report", "made.json", "--markdown", "made.md").out
    return " ".join(out.split()), Path("made.md").read_text()


def test_figures_are_medians_over_the_cases_that_tell():
    timed = {"seconds": 1, "seconds_with_transfers": 1, "gflops": 1}
    text, markdown = report(
        result("normal", 256, 1),
        result("uniform", 1000, 4),
        result("normal", 4096, 32),
        result("positive", 1024, 2),
        result("positive", 4096, 8),
        *[result("normal", k, 999) for k in (253, 254, 255)],
        *[result("normal", k, 999, outputs=99) for k in (301, 302, 303)],
        *[result("normal", k, 999, **timed) for k in (304, 305, 306)],
        *[result("positive", k, 0, ulp_histogram=[0]) for k in (307, 308, 309)],
        *[result(data, 777, 999) for data in ("cancelling", "wide", "subnormal", "exact")],
    )
    assert "mine mixed signs 1000 4 40 2.4e-07 2.4e-06 22.0 18.7 one sign 4096 8 80 " in text
    assert "e+07" not in text + markdown
    for cells in ("4 / 40", "2.4e-07 / 2.4e-06", "22.0 / 18.7"):
        assert f"| `mine` | mixed signs | 1000 | {cells} |" in markdown
    assert "| `mine` | chip | one sign |  | 2 / 20 | 8 / 80 |" in markdown


def test_small_short_or_timed_cases_count_where_there_are_no_others():
    assert "mixed signs 9 3 30 " in report(result("normal", 9, 3, outputs=5))[0]
    assert "mixed signs 9 3 30 " in report(result("normal", 9, 3, seconds=1))[0]


@pytest.mark.parametrize("activation", [[], ["--activation", "relu"]])
def test_compare_leads_with_the_percentiles_of_unclamped_outputs(activation):
    random = np.random.default_rng(1)
    a, b = (random.standard_normal(shape).astype(np.float32) for shape in [(64, 300), (300, 64)])
    # Two columns cancel to zero, and a right result is left with a little.
    a[:, 150:], b[150:, :2] = a[:, :150], -b[:150, :2]
    b[0, :2] -= np.float32(1e-6)
    exact, got = a.astype(float) @ b, np.zeros((64, 64), np.float32)
    for t in range(300):
        got += np.outer(a[:, t], b[t])
    counted = exact > (0 if activation else -np.inf)
    for name, array in [("a", a), ("b", b), ("c", np.maximum(got, 0) if activation else got)]:
        np.save(f"{name}.npy", array)
    files = ["--a", "a.npy", "--b", "b.npy", "--got", "c.npy", "--json", "run.json"]
    outcome = ulpscope("compare", *files, *activation)
    (stored,) = outcome.results
    assert outcome.code == 0 and (stored["max_ulp"] > 1e30) == bool(activation)
    errors = np.abs((np.load("c.npy") - exact) / exact)[counted]
    for percent in (50, 99):
        true = np.percentile(errors, percent, method="inverted_cdf")
        assert 0.999 * true <= stored["rel"][f"p{percent}"] <= 1.126 * true
    assert sum(stored["ulp_histogram"]) == counted.sum()
    lead = outcome.out.splitlines()[2:5]
    assert [line.split()[:2] for line in lead] == [
        [x, "median"] for x in ("ULP", "relative", "bits")
    ]
    assert f"median {-np.log2(stored['rel']['p50']):.1f}," in lead[2] and "max" not in "".join(lead)


def test_one_command_makes_the_report():
    nan = gemm_kernel("nan", "sum = NAN;")
    kernels = repeated("--kernel", [MY_GEMM, nan, "gemm_f16f32_tensor"])
    files = ["--markdown", "a.md", "--junit", "a.xml", "--json", "a.json"]
    outcome = ulpscope("accuracy", *kernels, "--speed", *files)
    markdown = Path("a.md").read_text()
    assert outcome.code == 1 and "0 skipped; 2 kernels left out" in outcome.out
    assert re.search(r"! nan +mixed signs +1024 +inf +inf +inf +inf +0.0 +0.0\n", outcome.out)
    assert "| `nan` | one sign | 1024 | inf / inf ✗ |" in markdown
    for part in ("k ≈ 16384", "| 1×1024×1024 |", "| vstore_half |", "| GFLOP/s |", "`eigen_f32`"):
        assert part in markdown

    # The error of a sum in order grows with k.
    line = re.search(r"\| `my_gemm` \| PoCL [^|]* \| one sign \| (.*) \|", markdown)[1]
    medians = [float(cell.split(" / ")[0]) for cell in line.split(" | ")]
    assert len(medians) == 6 and medians == sorted(medians) and medians[-1] > 8 * medians[0]

    assert outcome.out.count("'NVIDIA'") == 2 and markdown.count("'NVIDIA'") == 1
    assert len(ElementTree.parse("a.xml").findall(".//skipped")) == 2
    assert "never rounds" in ulpscope("accuracy", "--kernel", "gemm_i32_tiled").err


def test_two_drivers_of_one_cpu_stay_apart():
    env = drivers(FAULTY_DRIVER) | {"FAULT_NAME": "chip"}
    for version in ("1.0", "2.0"):
        more, own = ["--write-baseline", f"{version}.toml"], env | {"FAULT_DRIVER": version}
        out = run(BROKEN_GEMM, SMALL, "gemm/m=9/n=9/k=8", more=more, env=own).out
        assert f"FAIL broken_gemm on chip (PoCL {version})" in out
        Path("run.json").rename(f"{version}.json")
    assert "0  chip (PoCL 2.0)" in ulpscope("devices", "--device", "PoCL 2.0", env=own).out
    assert ulpscope("devices", "--device", "PoCL 1.0", env=own).code == 2
    assert (
        "old: chip (PoCL 1.0)\nnew: chip (PoCL 2.0)" in ulpscope("diff", "1.0.json", "2.0.json").out
    )

    both = ulpscope("report", "1.0.json", "2.0.json", "--json", "both.json", "--markdown", "b.md")
    assert [d["name"] for d in both.run["devices"]] == ["chip (PoCL 1.0)", "chip (PoCL 2.0)"]
    assert "| kernel | PoCL 1.0 | PoCL 2.0 |" in Path("b.md").read_text()
    assert "is given twice" in ulpscope("report", "both.json", "2.0.json").err
    sides = ["--old-device", "pocl 1.0", "--new-device", "2.0"]
    assert "2 results compared" in ulpscope("diff", "both.json", "both.json", *sides).out

    # A baseline is for one driver, whether it is written before the merge or after it.
    excused = ulpscope("report", "both.json", "--baseline", "2.0.toml", "--json", "known.json")
    assert [r["device"] for r in excused.results if r.get("known")] == ["chip (PoCL 2.0)"]
    ulpscope("report", "both.json", "--write-baseline", "both.toml")
    assert ulpscope("report", "1.0.json", "--baseline", "both.toml").code == 0


def test_hostile_text_is_code_in_markdown():
    text = "@all #1 <img src=x> | `a` ``b [c](d) www.example.com\n# e"
    record = {"kernel": text, "device": text, "reason": text, "evidence": text, "command": text}
    finding = dict.fromkeys(["device", "subject", "property", "found"], text)
    _, markdown = report(
        result("normal", 9, 3, status="fail", **record), command=text, findings=[finding]
    )
    outside = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown)
    assert markdown.count("@all") > 10
    assert not re.search(r"@all|#1|<img|\[c\]|www|# e|`", outside)
    for table in re.findall(r"(?:^\|.*\n)+", markdown, re.M):
        assert len({len(re.split(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_csv_has_every_metric():
    np.save("a.npy", np.linspace(1, 2, 400, dtype=np.float32).reshape(20, 20))
    np.save("c.npy", np.load("a.npy") @ np.load("a.npy"))
    ulpscope("compare", "--a", "a.npy", "--b", "a.npy", "--got", "c.npy", "--json", "given.json")
    ulpscope("bench", "--kernel", MY_GEMM, "--case", "gemm/m=9/n=9/k=9", "--json", "bench.json")
    merged = ulpscope(
        "report", "given.json", "bench.json", "--json", "all.json", "--csv", "all.csv"
    )
    with open("all.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    for stored, row in zip(merged.results, rows, strict=True):
        numbers = {key: x for key, x in stored.items() if isinstance(x, int | float)}
        for measure in ("ulp", "rel"):
            numbers |= {f"{key}_{measure}": x for key, x in stored.get(measure, {}).items()}
        assert {key: float(row[key]) for key in numbers} == numbers
    assert float(rows[0]["p99_bits"]) == pytest.approx(-np.log2(float(rows[0]["p99_rel"])))
    assert rows[0]["detectable"] and rows[1]["gflops"] and not rows[0]["gflops"]


def test_bench_shows_the_case_that_failed():
    # Normal data never has so large a sum.
    kernel = gemm_kernel("large", PLAIN_LOOP + "if (fabs(sum) > 100) sum = 0;")
    timed = "gemm/m=9/n=9/k=9/data=normal/seed=1"
    outcome = ulpscope("bench", "--kernel", kernel, "--case", timed, "--json", "bench.json")
    (failure,) = outcome.results
    assert failure["case"] == timed.replace("normal", "exact") and timed not in outcome.out
    assert run(kernel, failure["case"], timed).statuses == ["fail", "pass"]
