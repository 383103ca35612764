#!/usr/bin/env bash
# lint.sh PYTHON-BIN [--all]: every formatter and linter. Needs a finished build.
# clang-tidy takes seconds for each file, so without --all it checks only what is new since the commit in
# .ci/tidy-since: changed sources, and for each changed header one source that includes it.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-22 --dry-run --Werror
shellcheck -x run .ci/run packaging/*.sh examples/*/*.sh tests/*/*.sh
"$1/ruff" check
"$1/ruff" format --check
"$1/mypy"

# clang cannot read GCC's precompiled headers, nor nvcc's command lines. The files of a folder that is compiled as one
# each get its command, so that they are also known to compile alone.
mkdir -p build/lint
jq -r '.[].file | select(test("/Unity/"))' build/compile_commands.json | xargs -r -d '\n' grep -H '^#include' |
  jq -R 'capture("(?<unit>.*):#include \"(?<file>.*)\"")' >build/lint/members
jq --slurpfile members build/lint/members '
  map(.file as $unit | ., (. + ($members[] | select(.unit == $unit) | {file}) | .file as $file | .command |= (split($unit) | join($file))))
  | map(select(.file | test("\\.cpp$") and (test("_autogen/|/qrc_") | not))
        | .command |= gsub(" -Winvalid-pch| -include [^ ]*cmake_pch.hxx| -Wno-restrict| -Wno-maybe-uninitialized| -Werror"; ""))' \
  build/compile_commands.json >build/lint/compile_commands.json
jq -r '.[].file' build/lint/compile_commands.json | sort -u >build/lint/sources

since=$(cat .ci/tidy-since)
if [[ ${2:-} != --all ]] && git cat-file -e "$since^{commit}" 2>/dev/null && git diff --quiet "$since" -- .clang-tidy; then
  git diff --name-only "$since" | sed "s|^|$PWD/|" >build/lint/changed
  # Ninja lists each of an object's sources, and then its headers. A compiler cache may have made their paths relative.
  ninja -C build -t deps | sed "s|^ *\.\./| $PWD/|" | awk '
    FILENAME == ARGV[1] { is_source[$0]; next }
    FILENAME == ARGV[2] { is_changed[$0]; if ($0 in is_source) print; next }
    /^[^ ]/ { source = ""; next }
    $1 in is_source { source = $1 }
    source in is_source && $1 in is_changed && (!($1 in includer) || source in is_changed) { includer[$1] = source }
    END { for (file in includer) print includer[file] }' build/lint/sources build/lint/changed - | sort -u >build/lint/new
  mv build/lint/new build/lint/sources
fi
echo "clang-tidy: $(wc -l <build/lint/sources) files"
xargs -r -d '\n' -P "$(nproc)" -n 1 clang-tidy-22 --quiet -p build/lint <build/lint/sources
