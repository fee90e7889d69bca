"""Speed on one core, beside two peers and the targets. Usage: python -m benchmarks [PART...]"""

import argparse
import os
import sys

PARTS = ("pair", "peers", "scaling", "methods")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)"
    )
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    # Libraries size their thread pools when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    from benchmarks import frames, pair
    from benchmarks.table import HEADING
    from face3d.errors import Face3dError

    runs = {
        "pair": pair.rows,
        "peers": frames.peers,
        "scaling": frames.scaling,
        "methods": frames.methods,
    }
    print(HEADING)
    try:
        for part in parts:
            for row in runs[part]():
                print(row, flush=True)
    except Face3dError as error:
        print(f"benchmarks: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
