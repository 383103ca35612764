# shellcheck shell=bash
# Installs what is missing and builds. Sourced by ./run, which sets $root. All output goes to standard error.
: "${root:?}"
cache=${XDG_CACHE_HOME:-$HOME/.cache}/abft-explorer
python_tools=$cache/oracle
torch_version=2.14.1
arrow_version=27.0.0
libraries=(libboost-dev libboost-context-dev libcli11-dev libcurl4-openssl-dev libdnnl-dev libeigen3-dev libfmt-dev libgmock-dev libgtest-dev
  libhwy-dev libicu-dev libmpfr-dev libnlopt-dev libonnx-dev libpcre2-dev libprotobuf-dev librandom123-dev libspng-dev libssl-dev libturbojpeg0-dev
  libvips-dev libxxhash-dev libzip-dev nlohmann-json3-dev protobuf-compiler zlib1g-dev)
os_release=/etc/os-release

say() { echo "==> $*" >&2; }

# One value of os-release, or nothing.
os_value() { sed -n "s/^$1=\"\{0,1\}\([^\"]*\).*/\1/p" "$os_release" 2>/dev/null || true; }

# Older releases lack Qt 6's QCustomPlot, CMake 3.25 or g++ 12. Derivatives name the release that they follow.
refuse_old_system() {
  local release
  release=$(os_value UBUNTU_CODENAME)
  [[ -n $release ]] || release=$(os_value DEBIAN_CODENAME)
  [[ -n $release ]] || release=$(os_value VERSION_CODENAME)
  case $release in
    stretch | buster | bullseye | xenial | bionic | focal | jammy | kinetic)
      say "$(os_value PRETTY_NAME) is too old, so nothing was installed. Use Debian 12, Ubuntu 24.04 or newer, if need be in a container."
      return 1
      ;;
  esac
}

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
  refuse_old_system || return
  say "Installing system packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2 || return
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# pip_install FOLDER ARGS: into a private environment, once for each list of arguments. `set -e` does not reach
# into a function whose output or status is asked for, so this one and its callers test each step.
pip_install() {
  [[ $(cat "$1/installed" 2>/dev/null) != "${*:2}" ]] || return 0
  install_packages python3-venv || return
  say "Installing ${*:2} into $1"
  rm -f "$1/installed"
  python3 -m venv "$1" >&2 && "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2 || return
  echo "${*:2}" >"$1/installed"
}

# The newest major version of CUDA that the driver runs. It is 0 without a GPU, or with a driver that is too old
# for any PyTorch that we can use.
drivers_cuda() {
  local version
  version=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | sed -n '1s/^\([0-9]*\)\..*/\1/p') || true
  echo $((${version:-0} >= 580 ? 13 : ${version:-0} >= 525 ? 12 : 0))
}

# The version of CUDA that the PyTorch in a folder was built with, if any.
cuda_of() { sed -n "s/^cuda.* = '\(.*\)'/\1/p" "$1/version.py" 2>/dev/null || true; }

suits_driver() {
  local version
  version=$(cuda_of "$1")
  [[ -n $version ]] && ((${version%%.*} <= $(drivers_cuda)))
}

# The folder of a Python's PyTorch, if that is 2.10 or newer.
torch_of() {
  local folder
  folder=$("$1" -m pip show torch 2>/dev/null | sed -n 's|^Location: \(.*\)|\1/torch|p') || true
  grep -qsE "^__version__ = '(2\.[1-9][0-9]|[3-9])" "$folder/version.py" && echo "$folder"
}

# wheel FOLDER [PIP ARGS]: PyTorch's own build.
wheel() { pip_install "$cache/$1" "torch==$torch_version" "${@:2}" && torch_of "$cache/$1/bin/python"; }

libtorch_for_gpu() {
  local own
  own=$(torch_of python3) && suits_driver "$own" && echo "$own" && return
  if (($(drivers_cuda) >= 13)); then wheel wheel; else wheel wheel-cuda12 --index-url https://download.pytorch.org/whl/cu126; fi
}

libtorch_for_cpu() {
  local conda
  torch_of python3 && return
  conda=$(command -v micromamba mamba conda | head -n 1 || true)
  [[ -n $conda ]] || { wheel wheel; return; }
  if [[ ! -e $cache/libtorch/installed ]]; then
    say "Installing LibTorch $torch_version from conda-forge into $cache/libtorch"
    rm -rf "$cache/libtorch"
    "$conda" create -y -q -p "$cache/libtorch" -c conda-forge --override-channels "libtorch=$torch_version=cpu_mkl*" >&2 || return
    touch "$cache/libtorch/installed"
  fi
  echo "$cache/libtorch"
}

find_libtorch() {
  [[ -z ${ABFT_TORCH_ROOT:-} ]] || { echo "$ABFT_TORCH_ROOT"; return; }
  if (($(drivers_cuda) > 0)); then
    libtorch_for_gpu && return
    say "No PyTorch for this NVIDIA driver could be installed, so this build is for the CPU."
  elif nvidia-smi -L >/dev/null 2>&1; then
    say "The NVIDIA driver is older than 525, so this build is for the CPU."
  fi
  libtorch_for_cpu
}

# Prints the nvcc to use, if there is one. With a GPU but no nvcc that suits its driver, NVIDIA's wheels supply the
# toolkit that LibTorch was built with. They have an nvcc from CUDA 13 on.
find_nvcc() {
  local own major version nvcc
  own=$(command -v nvcc || true)
  major=$("${own:-false}" --version 2>/dev/null | sed -n 's/.*release \([0-9]*\).*/\1/p') || true
  version=$(cuda_of "$1")
  if suits_driver "$1" && ((${major:-0} < 12 || major > $(drivers_cuda))); then
    if ((${version%%.*} >= 13)) && pip_install "$cache/cuda" "cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==$version.*" &&
      nvcc=$(find "$cache/cuda" -type f -path '*/bin/nvcc' -print -quit) && [[ -n $nvcc ]] &&
      # CMake looks for these under the names that a full toolkit gives them.
      ln -sfn lib "${nvcc%/bin/nvcc}/lib64" && ln -sf "libcudart.so.${version%%.*}" "${nvcc%/bin/nvcc}/lib/libcudart.so"; then
      own=$nvcc
    else
      say "There is no nvcc for CUDA $version, so the GPU will not be used. Install that toolkit, and delete build/."
    fi
  fi
  echo "$own"
}

# Debian has no Arrow, and its makers' wheel has the C++ libraries and headers.
find_arrow() {
  [[ -z ${ABFT_ARROW_ROOT:-} ]] || { echo "$ABFT_ARROW_ROOT"; return; }
  pip_install "$cache/arrow" "pyarrow==$arrow_version" && find "$cache/arrow/lib" -maxdepth 3 -name pyarrow && return
  say "Arrow could not be installed, so this build reads no Parquet."
}

# configure_with TORCH [CMAKE ARGS]
configure_with() {
  cmake --fresh -S "$root" -B "$root/build" -G Ninja --log-level=WARNING -DABFT_TORCH_ROOT="$1" \
    -DABFT_ARROW_ROOT="$(find_arrow)" -DABFT_WERROR="${ABFT_WERROR:-OFF}" "${@:2}" >&2
}

configure() {
  local torch nvcc
  torch=$(sed -n 's/^ABFT_TORCH_ROOT:PATH=//p' "$root/build/CMakeCache.txt" 2>/dev/null || true)
  if [[ -e $root/build/build.ninja && -d $torch && ${ABFT_TORCH_ROOT:-$torch} == "$torch" ]]; then
    grep -q '^ABFT_ARROW_ROOT:PATH=.' "$root/build/CMakeCache.txt" && return
    local arrow
    arrow=$(find_arrow)
    [[ -z $arrow ]] || cmake "$root/build" --log-level=WARNING -DABFT_ARROW_ROOT:PATH="$arrow" >&2
    return
  fi
  torch=$(find_libtorch) || { say "LibTorch could not be installed. Check the network, or name one in ABFT_TORCH_ROOT."; return 1; }
  nvcc=$(find_nvcc "$torch")
  say "Configuring with the LibTorch in $torch, and building. The first time takes some minutes."
  configure_with "$torch" ${nvcc:+"-DABFT_NVCC=$nvcc"} && ninja -C "$root/build" -j "$(nproc)" abft_cuda >&2 && return
  # Where warnings are errors, kernels that do not build are an error too.
  [[ -n $nvcc && ${ABFT_WERROR:-OFF} == OFF ]] || return 1
  say "The CUDA kernels do not build with $nvcc, so this build is for the CPU."
  configure_with "$torch" -DABFT_CUDA=OFF
}

build() {
  install_packages g++ cmake ninja-build qt6-base-dev qt6-qpa-plugins libqt6svg6 libqcustomplot-dev libgl-dev \
    librsvg2-dev pkgconf fonts-dejavu-core "${libraries[@]}"
  # From Qt 6.7 on, Debian keeps the plug-in that draws SVG in a package of its own.
  if dpkg --compare-versions "$(dpkg-query -W -f '${Version}' libqt6svg6 2>/dev/null)" ge 6.7 2>/dev/null; then
    install_packages qt6-svg-plugins
  fi
  configure
  # Once the tests' Python is there, the package is built for it too.
  if [[ -n ${ABFT_TEST_PYTHON:-} ]] && ! grep -qxF "ABFT_PYTHON:FILEPATH=$ABFT_TEST_PYTHON" "$root/build/CMakeCache.txt"; then
    cmake "$root/build" --log-level=WARNING -DABFT_PYTHON:FILEPATH="$ABFT_TEST_PYTHON" >&2
  fi
  # A run that builds nothing stays silent.
  ninja -C "$root/build" -j "$(nproc)" "$@" | sed -uE '/^ninja: (Entering directory|no work to do)|Re-checking globbed/d' >&2
}

install_test_tools() {
  install_packages xvfb xauth iverilog python3-dev
  # shellcheck disable=SC2046
  pip_install "$python_tools" $(cat "$root/tests/oracle/requirements.txt")
  pip_install "$python_tools-scalesim" scalesim==3.0.0 numpy==2.2.6 # The other oracles need a newer NumPy.
  export ABFT_TEST_PYTHON=$python_tools/bin/python ABFT_SCALESIM_PYTHON=$python_tools-scalesim/bin/python
}

# The wheel carries every library but PyTorch's, and the OpenMP that comes with those.
build_wheel() {
  local tools=$cache/wheel-tools tree=$root/build-wheel
  install_packages python3-dev
  pip_install "$tools" "torch==$torch_version" "pyarrow==$arrow_version" scikit-build-core nanobind auditwheel patchelf
  say "Building the wheel. The first time takes some minutes."
  rm -rf "$tree/plain"
  "$tools/bin/pip" wheel --quiet --no-deps --no-build-isolation -C "build-dir=$tree" -w "$tree/plain" "$root" >&2
  PATH=$tools/bin:$PATH auditwheel repair --exclude 'libtorch*' --exclude 'libc10*' --exclude 'libgomp*' \
    -w "$root/build" "$tree"/plain/*.whl >&2
}
