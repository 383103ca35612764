#!/usr/bin/env bash
# sweep.sh SHARDS FOLDER [OPTION...]: runs `abft sweep OPTION...` as a Slurm array, and then merges the shards into
# FOLDER/merged.json and merged.csv. Run it again after a failure: finished shards stay, and the others resume.
# ABFT names the program, and CPUS the cores of each shard. sbatch's own variables apply, such as SBATCH_PARTITION.
set -euo pipefail

refuse() {
  echo "$1" >&2
  exit 2
}

# A cluster may pass no variables on to its jobs, so they learn their step from an argument and the rest from a file.
step=submit
if [[ ${1:-} == --step=* ]]; then
  step=${1#--step=}
  shift
fi
[[ ${1:-} =~ ^[1-9][0-9]*$ && -n ${2:-} ]] || refuse "Give the number of shards and a folder."
shards=$1 folder=$2
shift 2

submit() {
  ABFT=$(command -v "${ABFT:-abft}") || refuse "There is no abft to run. Put it on the path, or name it in ABFT."
  [[ $ABFT == /* ]] || ABFT=$PWD/$ABFT
  mkdir -p "$folder"
  # Shards of other options must not pass for finished ones.
  [[ -e $folder/options ]] || printf '%s\n' "$shards" "$@" >"$folder/options"
  printf '%s\n' "$shards" "$@" | cmp -s - "$folder/options" || refuse "$folder holds a run with other options. Give another folder."
  local name array logs=${folder//%/%%}
  for name in ABFT PATH LD_LIBRARY_PATH HOME XDG_CACHE_HOME HF_HOME HF_HUB_CACHE HF_HUB_OFFLINE; do
    [[ ! -v $name ]] || printf 'export %s=%q\n' "$name" "${!name}"
  done >"$folder/environment.part"
  mv "$folder/environment.part" "$folder/environment"
  array=$(sbatch --parsable --job-name abft --requeue --array "0-$((shards - 1))" --cpus-per-task "${CPUS:-1}" \
    --output "$logs/shard-%a.log" "$0" --step=shard "$shards" "$folder" "$@")
  sbatch --job-name abft-merge --dependency "afterany:${array%%;*}" --output "$logs/merge.log" \
    "$0" --step=merge "$shards" "$folder"
}

shard() {
  local out=$folder/shard-$SLURM_ARRAY_TASK_ID
  [[ ! -e $out.json ]] || return 0
  "$ABFT" sweep "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "${SLURM_CPUS_PER_TASK:-1}" \
    --checkpoint "$out.checkpoint" >"$out.part"
  mv "$out.part" "$out.json"
}

merge() {
  "$ABFT" merge "$folder"/shard-*.json --json --csv "$folder/merged.csv" >"$folder/merged.part"
  mv "$folder/merged.part" "$folder/merged.json"
}

# shellcheck source=/dev/null
[[ $step == submit ]] || source "$folder/environment"
case $step in
  submit) submit "$@" ;;
  shard) shard "$@" ;;
  merge) merge ;;
  *) refuse "$step is not a step. Leave --step out." ;;
esac
