"""Running the program as a user does, in a fresh folder, with PoCL as the only driver."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ULPSCOPE_BUILD", ROOT / "build"))
PROGRAM = BUILD / "ulpscope"
FAULTY_DRIVER = str(BUILD / "libfaulty_driver.so")
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/result.schema.json").read_text()))
MY_GEMM = str(ROOT / "examples/my_gemm.toml")
BROKEN_GEMM = str(ROOT / "examples/broken_gemm.toml")
SMALL = "gemm/m=3/n=4/k=5/data=exact/seed=1"
AUDITED = {"ULPSCOPE_OCLGRIND": ""}
RUSTICL = {"OCL_ICD_VENDORS": "rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    run: dict

    @property
    def results(self):
        return self.run["results"]

    @property
    def statuses(self):
        return [result["status"] for result in self.results]


@pytest.fixture(autouse=True)
def in_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    monkeypatch.setenv("ULPSCOPE_OCLGRIND", "none")


def ulpscope(*arguments, env=None, **options):
    """Runs the program. Its output must be UTF-8, and the last --json file must fit the schema."""
    arguments = [str(argument) for argument in arguments]
    done = subprocess.run(
        [PROGRAM, *arguments], capture_output=True, env=os.environ | (env or {}), **options
    )
    run = {}
    if "--json" in arguments:
        path = Path(arguments[arguments.index("--json") + 1])
        if path.is_file() and (done.returncode != 2 or b"INCONCLUSIVE" in done.stdout):
            run = json.loads(path.read_text())
            SCHEMA.validate(run | {"results": run["results"][:300]})
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode(), run)


def standalone(folder, *arguments, env=None):
    """Builds a repro's C program, with every warning an error, and runs it."""
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-lOpenCL"]
    subprocess.run(["cc", "repro.c", "-o", "repro", *flags], cwd=folder, check=True)
    return subprocess.run(
        [folder / "repro", *arguments],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | (env or {}),
    )


def short_suite():
    """Options for a few hundred cases of every kind, where the whole quick suite is not needed."""
    cases = ulpscope("list", "--kernel", MY_GEMM, "--suite", "quick").out.split()[:460]
    Path("short.txt").write_text("\n".join(cases).replace("/seed=1", ""))
    return ["--cases", "short.txt"]


def repeated(option, values):
    return [word for value in values for word in (option, value)]


def run(kernel, *cases, more=(), env=None):
    return ulpscope(
        "run", "--kernel", kernel, *repeated("--case", cases), "--json", "run.json", *more, env=env
    )


def drivers(*libraries):
    """An environment with just these drivers, in this order."""
    Path("vendors").mkdir()
    for number, library in enumerate(libraries):
        Path(f"vendors/{number}.icd").write_text(library + "\n")
    return {"OCL_ICD_VENDORS": str(Path("vendors").resolve())}


def gemm_kernel(name, body, head="", local=8):
    """A kernel file around `body`, which computes `sum` from the rows `x` and `y[t * n]`."""
    Path(f"{name}.cl").write_text(
        "kernel void gemm(global const float* a, global const float* b, global float* c,\n"
        "                 int m, int n, int k) {\n"
        "  const int col = get_global_id(0), row = get_global_id(1);\n"
        "  if (row >= m || col >= n) return;\n"
        "  global const float *x = a + row * k, *y = b + col;\n"
        f"  float sum = 0;\n  {body}\n  c[row * n + col] = sum;\n}}\n"
    )
    Path(f"{name}.toml").write_text(
        f'op = "gemm"\nsource = {json.dumps(name + ".cl", ensure_ascii=False)}\n{head}\n'
        '[[launch]]\nkernel = "gemm"\nargs = ["a", "b", "c", "m", "n", "k"]\n'
        f'global = ["roundup(n, {local})", "m"]\nlocal = [{local}, 1]\n'
    )
    return f"{name}.toml"


PLAIN_LOOP = "for (int t = 0; t < k; ++t) sum = fma(x[t], y[t * n], sum);"
