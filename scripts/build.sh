#!/usr/bin/env bash
# Set up .venv with locked versions, build the workspace, and write .venv/env.sh.
# It builds on the sourced ROS where there is one, and else on ROS wheels from PyPI.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$(pwd -P)
if [[ $root == *[^[:alnum:]/._+@-]* ]]; then
    # Neither colcon's set-up scripts nor a #! line survive a space, so go through a link with none.
    link=${XDG_CACHE_HOME:-$HOME/.cache}/face3d/workspaces/$(echo "$root" | sha256sum | cut -c -12)
    mkdir -p "$(dirname "$link")"
    ln -sfn "$root" "$link"
    root=$link
fi
venv=$root/.venv
warm_up='
from face3d.config import Config
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
Pipeline(Gallery.in_memory(), Config()).warm_up()'

# The first prefix with rclpy that is not ours. An earlier choice holds while none is sourced.
find_ros() {
    local prefix prefixes
    IFS=: read -ra prefixes <<<"${AMENT_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        if [ -d "$prefix/share/rclpy" ] && [ -f "$prefix/setup.bash" ]; then
            echo "$prefix"
            return
        fi
    done
    cat "$venv/ros_prefix" 2>/dev/null || true
}

write_env() {
    echo "# Source this for a shell with ROS 2 and the face3d workspace."
    if [ -n "$ros" ]; then
        printf '. %q\n' "$ros/setup.sh"
    else
        echo "export ROS_VERSION=2 ROS_DISTRO=jazzy ROS_PYTHON_VERSION=3"
        printf 'export AMENT_PREFIX_PATH=%q CMAKE_PREFIX_PATH=%q\n' "$venv" "$venv"
        echo 'export ROS_AUTOMATIC_DISCOVERY_RANGE="${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}"'
    fi
    printf '. %q\n' "$venv/bin/activate"
    printf 'if [ -f %q ]; then . %q; fi\n' "$root/install/local_setup.sh"{,}
}

load_env() {
    set +u # ROS's scripts read unset variables
    . "$venv/env.sh"
    set -u
}

# Some models come with the public test data, where that is there. The default network is fetched
# otherwise; without it, the library goes on with dlib's.
link_models() {
    local file data=${FACE3D_DATA:-../shared/data} models=$venv/share/face3d/models
    mkdir -p "$models"
    for file in "$data"/{yunet/yunet_n_dynamic.onnx,ict_facekit/ict_facekit.npz,esp_face/*.espdl}; do
        [ ! -f "$file" ] || ln -sf "$(realpath "$file")" "$models"
    done
    if ! compgen -G "$models/*mbf*.espdl" >/dev/null && [ ! -e "$venv/mbf_tried" ]; then
        touch "$venv/mbf_tried"
        FACE3D_MODELS=$models face3d models fetch mbf || echo "Going on with dlib's face embedding"
    fi
}

ros=$(find_ros)
if [ -n "$ros" ]; then
    # rclpy is built for the system's Python, and its dependencies are in the system's packages.
    export PYTHON=${PYTHON:-/usr/bin/python3}
    locks=(locks/sourced.txt) venv_options=(--system-site-packages)
else
    export PYTHON=${PYTHON:-python3}
    locks=(locks/wheels.txt locks/references.txt) venv_options=()
    if [ "$(uname -sm)" != "Linux x86_64" ] ||
        ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])'; then
        echo "No ROS is sourced, and its wheels need Linux x86_64 with Python 3.11 or 3.12." >&2
        echo "Source a ROS 2 first, or name another interpreter: make PYTHON=python3.12" >&2
        exit 2
    fi
fi

scripts/system_packages.sh

stamp=$({ echo "$root $ros"; cat "${locks[@]}" scripts/{build,ros_wheels}.sh; } | sha256sum)
if [ "$stamp" != "$(cat "$venv/stamp" 2>/dev/null)" ]; then
    echo "Setting up .venv on ${ros:-the ROS wheels}"
    rm -rf "$venv" build install
    hash -r # in a shell that has sourced it, python3 was the old environment's
    "$PYTHON" -m venv "${venv_options[@]}" "$venv"
    touch "$venv/COLCON_IGNORE"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        "$(grep '^uv==' "${locks[0]}")"
    install=("$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --no-deps)
    cat "${locks[@]}" | "${install[@]}" --compile-bytecode -r -
    "${install[@]}" --no-build-isolation --editable .
    write_env >"$venv/env.sh"
    # While the messages build on one core, the kernels compile on another.
    "$venv/bin/python" -c "$warm_up" 2>/dev/null &
    [ -n "$ros" ] || (load_env && scripts/ros_wheels.sh "$venv")
    echo "$ros" >"$venv/ros_prefix"
    echo "$stamp" >"$venv/stamp"
fi

load_env
link_models
python -m compileall -q src >/dev/null || true
# colcon writes its own interpreter into each node's first line, so it must be this one.
python -m colcon --log-level error build --symlink-install \
    --base-paths "$root/src" --build-base "$root/build" --install-base "$root/install" \
    --event-handlers desktop_notification- \
    --cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$venv/bin/python" -Wno-dev
wait
