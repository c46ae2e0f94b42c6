#!/usr/bin/env bash
# Installs what is missing, builds, and runs the quick suite. Arguments go to `ulpscope run`.
set -euo pipefail
root=$(dirname "$0")/..

"$root/tools/setup.sh"
cmake -S "$root" --preset release --log-level=WARNING
cmake --build "$root/build" --target ulpscope_program --parallel "$(nproc)"
[[ " $* " == *" --html"* ]] || set -- --html ulpscope-report.html "$@"
exec "$(realpath "$root/build/ulpscope")" run "$@"
