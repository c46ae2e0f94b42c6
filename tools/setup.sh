#!/usr/bin/env bash
# Installs what is missing with apt: for building and running, and with arguments also
# for `python`, `test` or `lint`. Needs root or sudo only if something is missing.
set -euo pipefail

packages=(
  cmake g++ ninja-build libcli11-dev libclblast-dev libeigen3-dev libfmt-dev libhwy-dev
  libpthreadpool-dev libpugixml-dev libtomlplusplus-dev libxxhash-dev nlohmann-json3-dev
  ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
)
optional=()
for purpose in "$@"; do
  case $purpose in
    python) packages+=(git python3-dev python3-venv) ;;
    test)
      packages+=(
        dpkg-dev file libbenchmark-dev libgmock-dev libgtest-dev libmpfr-dev libopenblas-dev
        librapidcheck-dev mesa-opencl-icd procps python3-jsonschema python3-numpy python3-pytest
      )
      optional+=(chromium oclgrind)
      ;;
    lint) packages+=(clang-format clang-tidy git python3-venv shellcheck) ;;
    *) echo "usage: $0 [python] [test] [lint]" >&2 && exit 2 ;;
  esac
done

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
is_offered() { [[ $(apt-cache madison "$1") ]]; }
apt_get() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

missing=()
for package in "${packages[@]}"; do
  is_installed "$package" || missing+=("$package")
done
((${#missing[@]} == 0)) || apt_get update
for package in "${optional[@]}"; do
  if is_installed "$package"; then
    continue
  elif is_offered "$package"; then
    missing+=("$package")
  else
    echo "This release has no $package, so its tests will be skipped." >&2
  fi
done
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}"
apt_get install -y --no-install-recommends "${missing[@]}"
