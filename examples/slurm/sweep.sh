#!/usr/bin/env bash
# sweep.sh SHARDS FOLDER [OPTION...]: runs `abft sweep OPTION...` as a Slurm array, and then merges the shards into
# FOLDER/merged.json and merged.csv. Run it again after a failure: finished shards stay, and the others resume.
# ABFT names the program, and CPUS the cores of each shard. sbatch's own variables apply, such as SBATCH_PARTITION.
set -euo pipefail
abft=${ABFT:-abft}
: "${2:?Give the number of shards and a folder.}"

case ${ABFT_SLURM_STEP:-submit} in
  submit)
    mkdir -p "$2"
    # Shards of other options must not pass for finished ones.
    [[ -e $2/options ]] || printf '%s\n' "$1" "${@:3}" >"$2/options"
    printf '%s\n' "$1" "${@:3}" | cmp -s - "$2/options" || { echo "$2 holds a run with other options. Give another folder." >&2; exit 2; }
    array=$(ABFT_SLURM_STEP=shard sbatch --parsable --job-name abft --requeue --array "0-$(($1 - 1))" \
      --cpus-per-task "${CPUS:-1}" --output "$2/shard-%a.log" "$0" "$@")
    ABFT_SLURM_STEP=merge sbatch --job-name abft-merge --dependency "afterany:${array%%;*}" --output "$2/merge.log" "$0" "$@"
    ;;
  shard)
    out=$2/shard-$SLURM_ARRAY_TASK_ID
    [[ ! -e $out.json ]] || exit 0
    "$abft" sweep "${@:3}" --shard "$SLURM_ARRAY_TASK_ID/$1" --threads "$SLURM_CPUS_PER_TASK" --checkpoint "$out.checkpoint" >"$out.part"
    mv "$out.part" "$out.json"
    ;;
  merge)
    "$abft" merge "$2"/shard-*.json --json --csv "$2/merged.csv" >"$2/merged.part"
    mv "$2/merged.part" "$2/merged.json"
    ;;
esac
