#!/usr/bin/env bash
# Run the library's main tests on an emulated Cortex-A72, a Pi 4's processor, with numpy 1.26.
# Arguments go to pytest in place of those tests. It needs a Debian or Ubuntu host.
set -euo pipefail
cd "$(dirname "$0")/.."
arm=$(pwd -P)/.venv/arm
root=$arm/root site=$arm/site

# Emulation is slow, so these are the demo's walks and what depends on bytes or on rounding.
tests=(
    tests/pipeline/test_pipeline.py::test_names_someone_who_walks_up
    tests/pipeline/test_pipeline.py::test_a_stranger_is_unknown_and_still_has_candidates
    tests/pipeline/test_pipeline.py::test_a_print_is_fake
    tests/pipeline/test_decision.py
    tests/geometry/test_rigid.py
    tests/gallery/test_{store,format}.py
    tests/io/ros/test_{codec,packings}.py
    tests/io/optics/test_pictures.py
    -k "not killed" # the emulator cannot start a second Arm process
)
[ $# = 0 ] || tests=("$@")

if ! command -v mmdebstrap >/dev/null || ! command -v qemu-aarch64-static >/dev/null; then
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends \
        debian-archive-keyring mmdebstrap qemu-user-static
fi

stamp=$(cat locks/sourced.txt pyproject.toml | sha256sum)
if [ "$stamp" != "$(cat "$arm/stamp" 2>/dev/null)" ]; then
    echo "Setting up Debian's arm64 Python in $arm"
    rm -rf "$arm"
    mkdir -p "$arm"
    # As an archive, so that the files belong to whoever runs this.
    mmdebstrap --quiet --variant=extract --arch=arm64 \
        --include=python3,libstdc++6,libgomp1,libsqlite3-0 bookworm "$arm/root.tar"
    mkdir -p "$root/proc"
    tar -xf "$arm/root.tar" -C "$root" --exclude=./dev --exclude=./proc
    rm "$arm/root.tar"
    # onnxruntime crashes on import if it reads the host's.
    printf '%s\t: %s\n' processor 0 Features 'fp asimd evtstrm crc32 cpuid' \
        'CPU implementer' 0x41 'CPU architecture' 8 'CPU variant' 0x0 'CPU part' 0xd08 \
        'CPU revision' 3 >"$root/proc/cpuinfo"
    uv pip install --quiet --target "$site" --python-version 3.11 \
        --python-platform aarch64-manylinux_2_35 --constraints locks/sourced.txt \
        --requirements pyproject.toml --extra photos pytest face-recognition-models
    echo "$stamp" >"$arm/stamp"
fi

# The models that `make build` linked are found under the interpreter's prefix.
mkdir -p "$root/usr/share"
ln -sfn "$VIRTUAL_ENV/share/face3d" "$root/usr/share/face3d"

exec env -u LD_LIBRARY_PATH PYTHONHOME="$root/usr" PYTHONPATH="$site:src/face3d_core" \
    PYTHONPYCACHEPREFIX="$arm/bytecode" XDG_CACHE_HOME="$arm/cache" \
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    qemu-aarch64-static -cpu cortex-a72 -L "$root" "$root/usr/bin/python3.11" -m pytest "${tests[@]}"
