#!/usr/bin/env bash
# installed.sh BUILD: installs, moves the result, and uses it as an outside project would.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved here"
mv "$scratch/first" "$prefix"
cd "$scratch"

"$prefix/bin/abft" eval --images 16 --t1 1sigma --export tuned.json
cmake -S "$prefix/share/doc/abft-explorer/examples/protect_gemm" -B example -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build example
example/protect_gemm tuned.json layer1.0.conv1
if ldd example/protect_gemm | grep -E 'torch|Qt|vips|arrow|libzip|icu'; then exit 1; fi

grep -q 'shard' "$prefix/share/man/man1/abft.1"
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/abft"
COMP_WORDS=(abft sweep --sha) COMP_CWORD=2
"$(complete -p abft | grep -oP -- '-F \K\S+')" abft --sha sweep
[[ ${COMPREPLY[*]} == --shard ]]
