#!/usr/bin/env bash
# installed.sh WHEEL-OR-URL: installs the package into a fresh environment outside the checkout, and runs its
# program and the examples there. It downloads PyTorch, so it is not among the tests that CI runs.
set -euo pipefail
examples=$(realpath "$(dirname "$0")/../../examples/python")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/environment"
"$work/environment/bin/pip" install --quiet "${1:?Give a wheel, or a URL for pip}" transformers
cd "$work"
environment/bin/abft sweep --samples 64 --ber 1e-6 --plot sweep.pdf
for example in "$examples"/*.py; do environment/bin/python "$example"; done
