#!/usr/bin/env bash
# gpu_check.sh [OPTIONS] [MODEL DATA]: checks and times the CUDA path, with no Qt and no network, and writes one
# JSON report. It needs a CUDA build of PyTorch. Other libraries come from the system, or from `./run kit`.
#   --build-only      builds the programs into build-gpu/bin, and stops. That needs g++, CMake and nvcc, but no GPU
#   --programs DIR    runs programs that were built elsewhere, against the same version of PyTorch
#   --report FILE     default: gpu-report.json
#   --device NAME     cuda, or cuda-sim for a rehearsal
set -euo pipefail
root=$(dirname "$(dirname "$(realpath "$0")")")
# shellcheck source=packaging/setup.sh
source "$root/packaging/setup.sh"
tree=$root/build-gpu
bin='' report=gpu-report.json device=cuda build_only=false

refuse() { say "$*"; exit 2; }
while [[ ${1:-} == --* ]]; do
  case $1 in
    --build-only) build_only=true ;;
    --programs) bin=$(realpath "${2:?--programs needs a folder}") && shift ;;
    --report) report=${2:?--report needs a file} && shift ;;
    --device) device=${2:?--device needs a name} && shift ;;
    *) refuse "$1 is not an option. Give --build-only, --programs, --report or --device." ;;
  esac
  shift
done
(($# == 0 || $# == 2)) || refuse "Give a model and its data, or neither."
[[ $device == cuda || $device == cuda-sim ]] || refuse "--device: give cuda or cuda-sim."
[[ -w $(dirname "$report") ]] || refuse "--report: $report cannot be written."
[[ ! -e $report ]] || grep -qs '^{"gpu_report"' "$report" || refuse "--report: $report is some other file. Give another name."
subject=(--model "${1:-demo:cnn}" --data "${2:-demo}")

torch=${ABFT_TORCH_ROOT:-$(torch_of python3)} || refuse "There is no PyTorch 2.10 or newer. Name one in ABFT_TORCH_ROOT."
kit=$tree/kit/usr
mkdir -p "$tree/kit"
[[ ! -e $root/gpu-kit.tar.xz ]] || tar -xf "$root/gpu-kit.tar.xz" -C "$tree/kit"
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$torch/lib:$kit/lib/x86_64-linux-gnu

if [[ -z $bin ]]; then
  bin=$tree/bin
  export LIBRARY_PATH=$kit/lib/x86_64-linux-gnu${LIBRARY_PATH:+:$LIBRARY_PATH}
  export CPLUS_INCLUDE_PATH=$kit/include/x86_64-linux-gnu${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
  # Programs that go elsewhere are built for all cards.
  architecture=$($build_only || nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n '1s/\.//p' || true)
  cmake -S "$root" -B "$tree" --log-level=WARNING -DABFT_GUI=OFF -DABFT_TORCH_ROOT="$torch" -DCMAKE_PREFIX_PATH="$kit" \
    -UCMAKE_CUDA_ARCHITECTURES ${architecture:+"-DCMAKE_CUDA_ARCHITECTURES=$architecture"}
  cmake --build "$tree" -j "$(nproc)" --target abft conformance_tests device_tests >"$tree/build.log" ||
    refuse "The build failed. See $tree/build.log."
  if $build_only; then say "The programs are in $bin."; exit 0; fi
fi

# The programs look for the demo beside their own folder, so they run from a copy that has it.
work=$(mktemp -d -p "$tree")
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/share"
cp "$bin"/{abft,conformance_tests,device_tests} "$work/bin" || refuse "$bin lacks some of the programs. Build them with --build-only."
ln -s "$root/resources" "$work/share/abft-explorer"
bin=$work/bin

as_json_text() { printf '"%s"' "$(tr -cd '[:print:]\n' | sed 's/[\\"]/\\&/g; s/$/\\n/' | tr -d '\n')"; }

# step NAME COMMAND: the command leaves its JSON in $work/result. Each step runs whatever became of the one before,
# and the report is written after each, as time on a GPU node is short.
steps=() failed=()
step() {
  local status=0 started=$SECONDS
  say "$1"
  : >"$work/result"
  "${@:2}" 2>&1 | tee "$work/log" >&2 || status=$?
  ((status == 0)) || failed+=("$1")
  [[ $(tail -c 2 "$work/result") == '}' ]] || echo null >"$work/result"
  steps+=("\"$1\": {\"status\": $status, \"seconds\": $((SECONDS - started)), \"log\": $(tail -n 40 "$work/log" | as_json_text),
\"result\": $(cat "$work/result")}")
  (IFS=,; echo "{\"gpu_report\": 1, \"device\": \"$device\", \"machine\": $machine, \"steps\": {${steps[*]}}}") >"$report.part"
  mv "$report.part" "$report"
}
tests() { "$@" --gtest_brief=1 --gtest_output="json:$work/result"; }
abft() { "$bin/abft" "$@" --device "$device" --json >"$work/result"; }

machine=$({ nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader; grep -h -e ^__version__ -e ^cuda "$torch/version.py"; } 2>/dev/null | as_json_text || true)
own_tests="*/${device/-/_}"
step eval abft eval "${subject[@]}" --images 64 --ber 1e-8
((${#failed[@]} == 0)) || refuse "Nothing else can run. The report is in $report."
step conformance tests "$bin/conformance_tests" --gtest_filter="$own_tests"
if [[ $device == cuda ]]; then
  # The longest tests launch the same kernels as the others.
  for tool in memcheck racecheck; do
    step $tool tests compute-sanitizer --tool $tool --error-exitcode 1 "$bin/conformance_tests" \
      --gtest_filter="$own_tests:-*EveryMethod*:*InjectsAs*:*Published*:*TheFloor*"
  done
fi
step whole_models tests "$bin/device_tests" --gtest_filter="$own_tests"
step numerics abft numerics
if [[ $device == cuda ]]; then
  peer=()
  if python3 -c 'import mrfi' 2>/dev/null; then
    peer=(--peer "$(printf 'PYTHONPATH=%q python3 %q' "$root/tests/oracle" "$root/tests/bench/peer.py")")
  fi
  step pass abft bench "${subject[@]}" --parts pass "${peer[@]}"
  step gemm abft bench --parts gemm
fi
say "The report is in $report."
((${#failed[@]} == 0)) || { say "Failed: ${failed[*]}"; exit 1; }
