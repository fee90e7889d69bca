#!/usr/bin/env bash
# Run the linters beside pytest. Arguments go to pytest, and JOBS is its number of processes.
set -uo pipefail
cd "$(dirname "$0")/.."

# Only the console's tests need a browser, so a robot that only builds gets none.
command -v chromium >/dev/null || scripts/system_packages.sh chromium

log=$(mktemp)
trap 'rm -f "$log"' EXIT
scripts/lint.sh >"$log" 2>&1 &
lint=$!

# One process more than cores, since a ROS test spends much of its time waiting.
cores=$(getconf _NPROCESSORS_ONLN)
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    python -m pytest -n "${JOBS:-$((cores < 5 ? cores + 1 : 6))}" --dist worksteal "$@"
status=$?

wait "$lint" || status=1
cat "$log"
exit "$status"
