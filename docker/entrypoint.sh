#!/usr/bin/env bash
source /opt/face3d/install/setup.bash
exec "$@"
