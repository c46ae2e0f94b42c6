#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh python test
venv=$PWD/build/python-venv
[[ -x $venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check nanobind==2.15.0 ml_dtypes==0.5.3 \
  gguf==0.19.0
cmake --preset test --log-level=WARNING -DULPSCOPE_PYTHON_MODULE=ON \
  -DPython_EXECUTABLE="$venv/bin/python" -DULPSCOPE_PYTHON="$venv/bin/python"
cmake --build --preset test --parallel "$(nproc)"
ctest --preset test --parallel "$(nproc)" "$@"
