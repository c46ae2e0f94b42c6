"""The HTML report, in headless Chromium."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BROKEN_GEMM, MY_GEMM, PLAIN_LOOP, SMALL, gemm_kernel, run, ulpscope

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

HOSTILE = "</script><img src=x onerror=console.error(1)><!--{data}"

VISITOR = """<script>
const cards = () =>
  [...document.querySelectorAll('#details .card > summary b')].map(b => b.textContent);
function filtered(id, value) {
  byId(id).value = value;
  byId(id).dispatchEvent(new Event('input', {bubbles: true}));
  const shown = cards();
  byId(id).value = '';
  return shown;
}
document.querySelectorAll('details').forEach(unfold);
const seen = {
  summary: byId('summary').textContent,
  text: document.querySelector('main').textContent,
  images: document.images.length,
  charts: Object.fromEntries([...document.querySelectorAll('svg[role]')].map(
    s => [s.ariaLabel, [...s.querySelectorAll('text, title')].map(t => t.textContent)])),
  accuracy: [...document.querySelectorAll('#accuracy td')].map(cell => cell.innerText),
  all: cards(),
  failing: filtered('status', 'any failure'),
  named: filtered('kernel', 'MY_'),
  onDevice: filtered('device', byId('device').lastChild.value),
};
document.body.replaceChildren(html('pre', {id: 'seen'}, JSON.stringify(seen)));
</script>"""


def visit(path):
    """What a visitor sees, who also tries each filter. The console must stay silent."""
    page = Path(path).read_text()
    assert not re.search(r"""(src|href)=["']?https?:""", page)
    Path("visited.html").write_text(page.replace("</body>", VISITOR + "</body>"))
    browser = "chromium --headless --no-sandbox --disable-gpu --disable-background-networking"
    browser += " --user-data-dir=profile --enable-logging=stderr --dump-dom visited.html"
    done = subprocess.run(browser.split(), capture_output=True, text=True, check=True, timeout=120)
    assert [line for line in done.stderr.splitlines() if "CONSOLE" in line] == []
    return json.loads(html.unescape(re.search('<pre id="seen">(.*)</pre>', done.stdout, re.S)[1]))


def test_the_page():
    stored = run(BROKEN_GEMM, more=["--kernel", MY_GEMM]).run
    stored["results"].append(
        {
            "case": HOSTILE,
            "kernel": HOSTILE,
            "device": HOSTILE,
            "status": "crash",
            "reason": HOSTILE,
        }
    )
    Path("run.json").write_text(json.dumps(stored))
    ulpscope("probe", "--json", "probe.json")
    ulpscope("bench", "--kernel", MY_GEMM, "--case", "gemm/m=20/n=20/k=20", "--json", "bench.json")
    outcome = ulpscope("report", "run.json", "probe.json", "bench.json", "--html", "page.html")
    assert str(Path("page.html").resolve()) in outcome.out

    seen = visit("page.html")
    assert seen["summary"].startswith("✗ FAIL")
    assert seen["images"] == 0 and seen["text"].count(HOSTILE) >= 4
    assert seen["all"] == ["broken_gemm", "my_gemm", HOSTILE, "reference", "eigen_f32"]
    assert seen["failing"] == ["broken_gemm", HOSTILE]
    assert seen["named"] == ["my_gemm"]
    assert seen["onDevice"] == ["reference", "eigen_f32"]
    charts = {"Error against k", "Error across shapes", "Speed against accuracy"}
    assert set(seen["charts"]) == charts | {"Where", "ULP histogram"}
    assert "vstore_half" in seen["text"] and "run --kernel" in seen["text"]


def test_nan_does_not_look_healthy():
    one = gemm_kernel("one_nan", PLAIN_LOOP + "if (row == 5 && col == 6) sum = NAN;")
    more = ["--kernel", gemm_kernel("all_nan", "sum = NAN;"), "--html", "page.html"]
    run(one, "gemm/m=30/n=50/k=8", more=more)
    seen = visit("page.html")
    assert seen["accuracy"][5:] == ["all_nan", "8", "✗ inf\ninf", "inf\ninf", "0.0\n0.0"]
    assert seen["accuracy"][2].startswith("✗ 0.")
    for chart in ("Error against k", "Error across shapes"):
        assert "NaN, ∞" in seen["charts"][chart]
        assert seen["charts"][chart][-1].startswith("one_nan, all_nan: inf at ")
    assert "more, NaN, ∞" in seen["charts"]["ULP histogram"]
    assert seen["charts"]["Where"] == ["0", "25", "49", "0", "15", "29", "column", "row"]


def test_100000_results_make_a_small_page():
    stored = run(BROKEN_GEMM, SMALL, "gemm/k=8").run
    stored["results"] = [
        stored["results"][i % 2]
        | {"kernel": f"k{i % 47}", "case": f"gemm/m={i + 1}/k={i % 999 + 1}"}
        for i in range(100_000)
    ]
    Path("run.json").write_text(json.dumps(stored))
    assert ulpscope("report", "run.json", "--html", "page.html").code == 1
    assert Path("page.html").stat().st_size < 10e6
    assert "50000 passed, 50000 failed" in visit("page.html")["summary"]
