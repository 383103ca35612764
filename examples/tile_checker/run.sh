#!/usr/bin/env bash
# run.sh FOLDER [+t1=N ...]: tests the checker under Icarus Verilog, on each layer that `abft export --vectors` wrote.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
cd "${1:?Give the folder of vectors.}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
layers=$(tail -n +2 layers.txt)
failed=0
while read -r layer name; do
  iverilog -g2012 -s testbench -Ptestbench.LAYER="$layer" -o "$work/simulation" abft_config_pkg.sv "$here"/{tile_checker,testbench}.sv
  printf 'Layer %s %s: ' "$layer" "$name"
  vvp -n "$work/simulation" "${@:2}" </dev/null || failed=$((failed + 1))
done <<<"$layers"
((failed == 0)) || { echo "$failed layer(s) failed."; exit 1; }
echo "All layers pass."
