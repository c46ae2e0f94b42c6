#!/usr/bin/env bash
# Checks the format and lints all code, tests too. Run tools/test.sh first: this reads its build.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/setup.sh lint
if [[ ! -x build/venv/bin/mypy ]]; then
  /usr/bin/python3 -m venv build/venv
  build/venv/bin/pip install --quiet ruff==0.6.9 mypy==1.11.2 numpy==1.26.4 gguf==0.19.0
fi

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# A folder includes only its own headers and those of the folders before it.
layers=(base reference gpu compare/{problem,verdict,suite,operations,run,report,diagnosis,probe,opencl}
  compare bench tools)
layer_of() {
  local i
  for ((i = 0; i < ${#layers[@]}; ++i)); do [[ $1 == "${layers[i]}"/* ]] && break; done
  echo "$i"
}
git grep --untracked -oP '(?<=#include "ulpscope/)[^"]+' -- "${layers[@]}" ':!*.sh' |
  while IFS=: read -r file header; do
    if (($(layer_of "$header") > $(layer_of "$file"))) || [[ $file:$header == gpu/*:reference/* ]]; then
      echo "$file must not include $header" >&2 && exit 1
    fi
  done

# With link-time optimisation, the linker sees two definitions of one name that differ.
# At -O0 the compiler does little more than parse.
cmake --preset odr --log-level=WARNING
cmake --build --preset odr --parallel "$(nproc)"

files '*.h' '*.cc' '*.cl' '*.js' | xargs -0 clang-format --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
files '*.py' | xargs -0 build/venv/bin/ruff check --no-cache --line-length 100 --select E,F,W,B,I
files '*.py' | xargs -0 build/venv/bin/ruff format --no-cache --line-length 100 --check
# The package is checked as it was built, with the stubs of its compiled part.
export MYPYPATH=build/python
build/venv/bin/mypy --strict --cache-dir build/mypy --package ulpscope
files '*.py' ':!tests' ':!tools/python' | xargs -0 build/venv/bin/mypy --strict --cache-dir build/mypy
files '*.cc' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
