#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh test
cmake --preset test --log-level=WARNING
cmake --build --preset test --parallel "$(nproc)"
ctest --preset test --parallel "$(nproc)" "$@"
