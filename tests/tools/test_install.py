"""The install and the package, away from the source and build trees."""

import subprocess
from pathlib import Path

from conftest import BUILD, ROOT, SMALL


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_the_program(prefix):
    example = prefix / "share/doc/ulpscope/examples/my_gemm.toml"
    kernels = ["--kernel", "gemm_f32_tiled", "--kernel", example]
    out = call(prefix / "bin/ulpscope", "run", *kernels, "--case", SMALL, "--html", "page.html")
    assert "PASS: 2 passed" in out


def test_an_install_can_move_and_serves_the_consumer():
    call("cmake", "--install", BUILD, "--prefix", "first")
    prefix = Path("first").rename("moved").resolve()
    check_the_program(prefix)
    for path in prefix.rglob("*.cmake"):
        assert str(ROOT) not in path.read_text()
    headers = sorted(path.relative_to(prefix / "include") for path in prefix.rglob("*.h"))
    assert not any(header.parts[1] in ("gpu", "bench") for header in headers)
    Path("all.cc").write_text("".join(f'#include "{header}"\n' for header in headers))
    call("c++", "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", "all.cc")
    consumer = prefix / "share/doc/ulpscope/examples/consumer"
    call("cmake", "-G", "Ninja", "-S", consumer, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", "build")
    assert "PASSED" in call("build/product_test")
    assert "OpenCL" not in call("ldd", "build/product_test")
    assert "PASSED" in call("build/kernel_test")


def test_the_package():
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("opencl", "libhwy1", "libpthreadpool0", "libfmt-dev"))
    call("dpkg-deb", "--extract", package, "root")
    check_the_program(Path("root/usr").resolve())


def test_a_project_that_includes_the_source_gets_no_tests():
    consumer = ROOT / "examples/consumer"
    source = [f"-DULPSCOPE_GIT_URL={ROOT}", f"-DFETCHCONTENT_SOURCE_DIR_ULPSCOPE={ROOT}"]
    call("cmake", "-G", "Ninja", "-S", consumer, "-B", "build", *source, "-DCMAKE_CXX_FLAGS=-Ofast")
    commands = call("ninja", "-C", "build", "-t", "commands", "product_test")
    assert "compare/check.cc" in commands and f"{ROOT}/gpu/" not in commands
    ours = [line for line in commands.splitlines() if f"-c {ROOT}/compare/" in line]
    assert ours and all(line.index("-Ofast") < line.index("-fno-fast-math") for line in ours)
    commands = call("ninja", "-C", "build", "-t", "commands")
    assert "gpu/worker/main.cc" in commands
    assert not any(f"{ROOT}/{part}" in commands for part in ("tests/", "tools/", "bench/cpu/"))
    assert "kernel_bench" not in commands
