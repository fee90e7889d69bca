"""Becomes RViz, with the reach of a face3d node. Usage: viewer NETWORK [RVIZ ARGUMENT...]

The launch file cannot work that reach out itself: it runs on a Python without our dependencies.
"""

import os
import sys
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_prefix

from face3d.errors import Face3dError
from face3d_common.network import environment


def main() -> int:
    network, *arguments = sys.argv[1:] or ["local"]
    try:
        reach = environment(network, os.environ)
        program = Path(get_package_prefix("rviz2"), "lib", "rviz2", "rviz2")
        os.execve(program, [str(program), *arguments], reach)
    except Face3dError as error:
        print(error, file=sys.stderr)
    except PackageNotFoundError:
        print("RViz is not installed: its package is rviz2", file=sys.stderr)
    return 2
