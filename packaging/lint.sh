#!/usr/bin/env bash
# lint.sh PYTHON-BIN: every formatter and linter, over all tracked sources. Needs a finished build.
set -euo pipefail
cd "$(dirname "$0")/.."

git ls-files -z '*.cpp' '*.h' '*.cu' | xargs -0 clang-format-22 --dry-run --Werror
shellcheck -x run .ci/run packaging/*.sh examples/*/*.sh tests/*/*.sh
"$1/ruff" check
"$1/ruff" format --check
"$1/mypy"

# clang cannot read GCC's precompiled headers, nor nvcc's command lines.
mkdir -p build/lint
jq 'map(select(.file | test("\\.cpp$") and (test("_autogen/|/qrc_") | not))
        | .command |= gsub(" -Winvalid-pch| -include [^ ]*cmake_pch.hxx| -Wno-restrict| -Wno-maybe-uninitialized| -Werror"; ""))' \
  build/compile_commands.json >build/lint/compile_commands.json
jq -r '.[].file' build/lint/compile_commands.json | xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-22 --quiet -p build/lint
