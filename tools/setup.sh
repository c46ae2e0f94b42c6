#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu: for building and running, and with arguments also
# for `test` or `lint`. Needs root or sudo only if something is missing.
set -euo pipefail

packages=(
  cmake g++ ninja-build libcli11-dev libclblast-dev libeigen3-dev libfmt-dev libfp16-dev libhwy-dev
  libpthreadpool-dev libpugixml-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev
  ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
)
for purpose in "$@"; do
  case $purpose in
    test)
      packages+=(
        dpkg-dev file libbenchmark-dev libgmock-dev libgtest-dev libmpfr-dev librapidcheck-dev
        mesa-opencl-icd oclgrind procps python3-jsonschema python3-numpy python3-pytest
      )
      # Ubuntu has Chromium only as a snap. The page's tests use it if it is there.
      if grep -qx ID=debian /etc/os-release; then packages+=(chromium); fi
      ;;
    lint) packages+=(clang-format clang-tidy git python3-venv shellcheck) ;;
    *) echo "usage: $0 [test] [lint]" >&2 && exit 2 ;;
  esac
done

missing=()
for package in "${packages[@]}"; do
  if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
    missing+=("$package")
  fi
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 \
  "${missing[@]}"
