#!/usr/bin/env bash
# Resolve locks/*.in and pyproject.toml into locks/*.txt. Pins stay unless you pass --upgrade.
set -euo pipefail
cd "$(dirname "$0")/.."

lock() {
    "${UV:-.venv/bin/uv}" pip compile --quiet --no-header --no-annotate --python-version 3.11 \
        pyproject.toml --extra console "locks/$1.in" -o "locks/$1.txt" "${@:2}"
}

lock wheels --python-platform x86_64-manylinux_2_35 "$@"
lock sourced --universal "$@"
