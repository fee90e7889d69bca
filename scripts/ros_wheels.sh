#!/usr/bin/env bash
# Turn a virtual environment that holds the ROS wheels into a prefix that colcon can build on.
# usage: ros_wheels.sh VENV
set -euo pipefail
venv=$1

# The wheels' CMake exports name the headers of the container that built them.
python_include=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
numpy_include=$("$venv/bin/python" -c 'import numpy; print(numpy.get_include())')
sed -i -E \
    -e "s#/opt/python/[^/]+/lib/python3\.[0-9]+/site-packages/numpy/_?core/include#$numpy_include#g" \
    -e "s#/opt/python/[^/]+/include/python3\.[0-9]+#$python_include#g" \
    "$venv"/share/*/cmake/*generator_pyExport.cmake
touch "$venv"/local_setup.{sh,bash,zsh}

# tf2_msgs has no wheel. The same one-line definition gets the real type hash. It is built here
# and not under src/, where it would shadow the real package on a full ROS.
tf=$venv/tf2_msgs
mkdir -p "$tf/src/msg"
echo 'geometry_msgs/TransformStamped[] transforms' >"$tf/src/msg/TFMessage.msg"
cat >"$tf/src/package.xml" <<'XML'
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>TFMessage alone.</description>
  <maintainer email="nobody@example.invalid">face3d maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
XML
cat >"$tf/src/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
CMAKE
{
    cmake -S "$tf/src" -B "$tf/build" -DCMAKE_INSTALL_PREFIX="$venv" -DBUILD_TESTING=OFF \
        -DPython3_EXECUTABLE="$venv/bin/python" &&
        cmake --build "$tf/build" --target install --parallel "$(nproc)"
} >"$tf/log" 2>&1 || { cat "$tf/log" >&2; exit 1; }
rm -r "$tf"
