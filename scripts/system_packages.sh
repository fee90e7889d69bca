#!/usr/bin/env bash
# Install the Debian or Ubuntu packages that the build, the wheels and the tests need, if missing.
# With arguments, it installs those packages instead.
set -euo pipefail

packages=(
    cmake g++ make                        # the message package
    libegl1 libgl1 libgomp1 libusb-1.0-0  # Open3D and pyrealsense2
    espeak-ng iproute2                    # the greeter's voice; the tests' network namespaces
)
if [ $# -gt 0 ]; then
    packages=("$@")
elif [ "$(command -v "$PYTHON")" = /usr/bin/python3 ]; then
    packages+=(python3-dev python3-venv)
fi

if ! command -v dpkg-query >/dev/null; then
    echo "No apt here. Make sure that you have your system's equivalents of: ${packages[*]}"
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing system packages: ${missing[*]}"
as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
# An unrelated broken source fails the update, and much works without the optional packages.
"${as_root[@]}" apt-get update -qq || true
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    echo "Could not install them. Going on; if a step fails: sudo apt install ${missing[*]}" >&2
