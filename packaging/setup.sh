# shellcheck shell=bash
# Installs what is missing and builds. Sourced by ./run, which sets $root. All output goes to standard error.
: "${root:?}"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/abft-explorer
python_tools=$cache/oracle
torch_version=2.14.1
libraries=(libboost-dev libcli11-dev libcurl4-openssl-dev libdnnl-dev libeigen3-dev libfmt-dev libgmock-dev libgtest-dev
  libhwy-dev libmpfr-dev libnlopt-dev librandom123-dev libspng-dev libssl-dev libturbojpeg0-dev libzip-dev
  nlohmann-json3-dev zlib1g-dev)

say() { echo "==> $*" >&2; }

install_packages() {
  if ! command -v apt-get >/dev/null; then
    [[ -e $root/build/build.ninja ]] || say "There is no apt-get here. Make sure that you have the equivalents of: $*"
    return
  fi
  local package installed missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "Installing system packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# pip_install FOLDER ARGS: into a private environment, once for each list of arguments.
pip_install() {
  [[ $(cat "$1/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  install_packages python3-venv
  say "Installing ${*:2} into $1"
  python3 -m venv "$1" >&2
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
  echo "${*:2}" >"$1/installed"
}

has_driver() { nvidia-smi -L >/dev/null 2>&1; }

# The folder of a Python's PyTorch, if that is 2.10 or newer, and a CUDA build where there is a GPU.
torch_of() {
  local folder
  folder=$("$1" -m pip show torch 2>/dev/null | sed -n 's|^Location: \(.*\)|\1/torch|p')
  grep -qsE "^__version__ = '(2\.[1-9][0-9]|[3-9])" "$folder/version.py" || return 1
  [[ -e $folder/lib/libtorch_cuda.so ]] || ! has_driver || return 1
  echo "$folder"
}

find_libtorch() {
  local conda
  [[ -z ${ABFT_TORCH_ROOT:-} ]] || { echo "$ABFT_TORCH_ROOT"; return; }
  torch_of python3 && return
  conda=$(command -v micromamba mamba conda | head -n 1 || true)
  if [[ -z $conda ]] || has_driver; then
    pip_install "$cache/wheel" "torch==$torch_version"
    torch_of "$cache/wheel/bin/python"
    return
  fi
  if [[ ! -e $cache/libtorch/installed ]]; then
    say "Installing LibTorch $torch_version from conda-forge into $cache/libtorch"
    rm -rf "$cache/libtorch"
    "$conda" create -y -q -p "$cache/libtorch" -c conda-forge --override-channels "libtorch=$torch_version=cpu_mkl*" >&2 || return
    touch "$cache/libtorch/installed"
  fi
  echo "$cache/libtorch"
}

# With a GPU but no nvcc, NVIDIA's wheels supply the toolkit that LibTorch was built with.
find_nvcc() {
  local version nvcc
  command -v nvcc && return
  version=$(sed -n "s/^cuda.* = '\(.*\)'/\1/p" "$1/version.py" 2>/dev/null || true)
  { has_driver && [[ -n $version ]]; } || return 0
  pip_install "$cache/cuda" "cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==$version.*"
  nvcc=$(find "$cache/cuda" -type f -name nvcc -print -quit)
  # CMake looks for these under the names that a full toolkit gives them.
  (cd "$(dirname "$nvcc")/.." && ln -sfn lib lib64 && ln -sf "libcudart.so.${version%%.*}" lib/libcudart.so)
  echo "$nvcc"
}

configure() {
  local torch nvcc
  torch=$(sed -n 's/^ABFT_TORCH_ROOT:PATH=//p' "$root/build/CMakeCache.txt" 2>/dev/null || true)
  [[ ! -e $root/build/build.ninja || ! -d $torch || ${ABFT_TORCH_ROOT:-$torch} != "$torch" ]] || return 0
  torch=$(find_libtorch)
  nvcc=$(find_nvcc "$torch")
  say "Configuring with the LibTorch in $torch"
  cmake --fresh -S "$root" -B "$root/build" -G Ninja --log-level=WARNING -DABFT_TORCH_ROOT="$torch" \
    ${nvcc:+"-DCMAKE_CUDA_COMPILER=$nvcc"} -DABFT_WERROR="${ABFT_WERROR:-OFF}" >&2
}

build() {
  install_packages g++ cmake ninja-build qt6-base-dev qt6-qpa-plugins libqt6svg6 libqcustomplot-dev libgl-dev \
    fonts-dejavu-core "${libraries[@]}"
  configure
  [[ $(ninja -C "$root/build" -n "$@") != *"no work to do"* ]] || return 0
  say "Building. The first time takes some minutes."
  ninja -C "$root/build" -j "$(nproc)" "$@" >&2
}

install_test_tools() {
  install_packages xvfb xauth
  # shellcheck disable=SC2046
  pip_install "$python_tools" $(cat "$root/tests/oracle/requirements.txt")
  export ABFT_TEST_PYTHON=$python_tools/bin/python
}
