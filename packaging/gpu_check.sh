#!/usr/bin/env bash
# gpu_check.sh [MODEL DATA]: builds without Qt, installs nothing, and checks and times the CUDA path.
# It needs g++, cmake, nvcc and a CUDA build of PyTorch. Other libraries come from the system, or from `./run kit`.
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
# shellcheck source=packaging/setup.sh
source "$root/packaging/setup.sh"
tree=$root/build-gpu
bin=$tree/bin
subject=(--model "${1:-demo:cnn}" --data "${2:-demo}")

torch=${ABFT_TORCH_ROOT:-$(torch_of python3)} || { say "There is no PyTorch 2.10 or newer for the GPU. Name one in ABFT_TORCH_ROOT."; exit 2; }
mkdir -p "$tree/kit"
[[ ! -e $root/gpu-kit.tar.xz ]] || tar -xf "$root/gpu-kit.tar.xz" -C "$tree/kit"
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$torch/lib:$tree/kit/usr/lib/x86_64-linux-gnu
export LIBRARY_PATH=$tree/kit/usr/lib/x86_64-linux-gnu${LIBRARY_PATH:+:$LIBRARY_PATH}
export CPLUS_INCLUDE_PATH=$tree/kit/usr/include/x86_64-linux-gnu${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n '1s/\.//p' || true)
cmake -S "$root" -B "$tree" --log-level=WARNING -DABFT_GUI=OFF -DABFT_TORCH_ROOT="$torch" -DCMAKE_PREFIX_PATH="$tree/kit/usr" \
  -DCMAKE_CUDA_ARCHITECTURES="${architecture:-90}"
cmake --build "$tree" -j "$(nproc)" --target abft conformance_tests device_tests >/dev/null
has_driver || { say "It is built, but there is no GPU to check."; exit 2; }

# Each step runs whatever became of the one before, as time on a GPU node is short.
failed=()
step() {
  say "$1"
  "${@:2}" || failed+=("$1")
}
step "conformance" "$bin/conformance_tests" --gtest_brief=1 --gtest_filter='*/cuda'
# The two longest tests launch the same kernels as the others.
step "compute-sanitizer" compute-sanitizer --error-exitcode 1 "$bin/conformance_tests" --gtest_brief=1 \
  --gtest_filter='*/cuda:-*EveryMethod*:*InjectsAs*'
step "CPU against GPU" env ABFT_NEEDS_GPU=1 "$bin/device_tests" --gtest_brief=1
step "numerics" "$bin/abft" numerics --device cuda
peer=()
if python3 -c 'import mrfi' 2>/dev/null; then peer=(--peer "PYTHONPATH=tests/oracle python3 tests/bench/peer.py"); fi
cd "$root"
step "benchmark" "$bin/abft" bench "${subject[@]}" --device cuda --parts pass,gemm "${peer[@]}"
((${#failed[@]} == 0)) || { say "Failed: ${failed[*]}"; exit 1; }
