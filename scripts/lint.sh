#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."

ruff check
ruff format --check
lint-imports --no-logo
# The annotations are written for numpy 2, and Jazzy from apt keeps numpy at 1.26.
if python -c 'import numpy, sys; sys.exit(numpy.__version__ < "2")'; then
    mypy
else
    echo "mypy is skipped: it needs numpy 2's types"
fi
