#!/usr/bin/env bash
# Set-up on machines that this one is not: the drivers, compilers and installers are stand-ins.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "FAILED in $case: $*" >&2; exit 1; }
expect() { [[ $1 == "$2" ]] || fail "found '$1', expected '$2'"; }
program() { printf '#!/bin/bash\n%s\n' "$2" >"$bin/$1" && chmod +x "$bin/$1"; }
driver() { program nvidia-smi "echo $1"; }

# torch_in FOLDER CUDA
torch_in() { mkdir -p "$1/torch" && printf "__version__ = '2.14.1'\ncuda: Optional[str] = '%s'\n" "$2" >"$1/torch/version.py"; }

# A machine with no GPU, no nvcc and no PyTorch. Its pip runs $bin/install, with the environment's folder first.
machine() {
  root=$scratch/$case/checkout bin=$scratch/$case/bin XDG_CACHE_HOME=$scratch/$case/cache
  mkdir -p "$root" "$bin"
  for tool in cat chmod dirname find grep head ln mkdir nproc rm sed touch; do ln -s "$(command -v $tool)" "$bin"; done
  PATH=$bin
  unset ABFT_TORCH_ROOT ABFT_WERROR
  cd "$root"
  # shellcheck source=packaging/setup.sh
  source "$checkout/packaging/setup.sh"
  program install 'exit 1'
  program python3 "[[ \$2 == venv ]] || { echo Location: $root/site; exit; }
    mkdir -p \$3/bin
    echo -e '#!/bin/bash\ninstall' \$3 '\"\$@\"' >\$3/bin/pip
    echo -e '#!/bin/bash\necho Location:' \$3 >\$3/bin/python
    chmod +x \$3/bin/*"
}

# It serves CUDA 12 from PyTorch's own index where $1 is true, and CUDA 13 otherwise.
serve_wheels() {
  program install "$(declare -f torch_in); if [[ \$* == *cu126* ]]; then $1 && torch_in \$1 12.6; else torch_in \$1 13.0; fi"
}

test_a_failed_install_is_not_recorded() {
  if pip_install "$cache/tools" six; then fail "it succeeded"; fi
  [[ ! -e $cache/tools/installed ]] || fail "it was recorded"
  program install "touch $root/installed"
  pip_install "$cache/tools" six
  [[ -e $root/installed ]] || fail "it was not tried again"
}

test_a_system_that_is_too_old_is_told_so_before_anything_is_installed() {
  program apt-get "touch $root/installed"
  program sudo '"$@"'
  program env "touch $root/installed"
  os_release=$root/os-release
  for release in VERSION_CODENAME=bullseye 'VERSION_CODENAME=victoria\nUBUNTU_CODENAME="jammy"'; do
    printf '%b\n' 'PRETTY_NAME="Old Linux"' "$release" >"$os_release"
    if install_packages cmake 2>"$root/said"; then fail "it went on"; fi
    grep -q "Old Linux is too old" "$root/said" || fail "it did not say why"
    [[ ! -e $root/installed ]] || fail "it installed something"
  done
  echo VERSION_CODENAME=noble >"$os_release"
  install_packages cmake
  [[ -e $root/installed ]] || fail "it refused a new system"
}

test_a_toolkit_that_does_not_install_leaves_no_links() {
  driver 580.65.06
  torch_in "$root/site" 13.0
  for status in 1 0; do
    program install "exit $status"
    expect "$(find_nvcc "$root/site/torch")" ""
    expect "$(find "$scratch/$case" -name lib64)" ""
  done
}

test_the_toolkit_comes_from_wheels_where_nvcc_is_too_old() {
  driver 580.65.06
  program nvcc 'echo Cuda compilation tools, release 11.8, V11.8.89'
  torch_in "$root/site" 13.0
  # shellcheck disable=SC2016
  program install 'mkdir -p $1/cu13/bin $1/cu13/lib && touch $1/cu13/bin/nvcc'
  expect "$(find_nvcc "$root/site/torch")" "$cache/cuda/cu13/bin/nvcc"
  expect "$(find "$scratch/$case" -name lib64)" "$cache/cuda/cu13/lib64"
}

test_the_wheel_suits_the_driver() {
  serve_wheels true
  driver 580.65.06
  expect "$(cuda_of "$(find_libtorch)")" 13.0
  torch_in "$root/site" 13.0
  driver 550.54.15
  expect "$(cuda_of "$(find_libtorch)")" 12.6
}

test_without_a_wheel_for_the_driver_the_build_is_for_the_cpu() {
  serve_wheels false
  # shellcheck disable=SC2016
  program micromamba 'mkdir -p $5'
  for version in 550.54.15 470.82.01; do
    driver $version
    expect "$(find_libtorch)" "$cache/libtorch"
  done
}

test_kernels_that_do_not_build_are_left_out() {
  torch_in "$root/site" 13.0
  program nvcc 'echo release 13.0'
  program cmake "echo \"\${*: -1}\" >$root/last"
  program ninja 'exit 1'
  configure
  expect "$(cat "$root/last")" -DABFT_CUDA=OFF
  if ABFT_WERROR=ON configure; then fail "a strict build went on"; fi
}

for case in $(declare -F | sed -n 's/^declare -f test_//p'); do
  (machine; "test_$case") 2>"$scratch/log" &
  wait $! || { cat "$scratch/log" >&2; fail "see above"; }
done

# The real CMake, with an nvcc that refuses the host's compiler.
case=an_unsuitable_nvcc bin=$scratch
program nvcc 'echo "unsupported GNU version" >&2; exit 1'
cat >"$scratch/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(Probe LANGUAGES CXX)
include($checkout/packaging/Cuda.cmake)
message(STATUS "CUDA is \${ABFT_HAS_CUDA}")
END
cmake -S "$scratch" -B "$scratch/build" -G Ninja -DCMAKE_CUDA_COMPILER="$scratch/nvcc" >"$scratch/log" 2>&1 || fail "CMake stopped"
{ grep -q "CUDA is OFF" "$scratch/log" && grep -q "unsupported GNU version" "$scratch/log"; } || fail "$(cat "$scratch/log")"
