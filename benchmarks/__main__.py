"""Speed, size and memory, each beside its target. Usage: python -m benchmarks [PART...]"""

import argparse
import os
import sys
from collections import Counter
from importlib import import_module

# By name: the module, its function that gives rows, and the cores that it may use.
PARTS = {
    "pair": ("pair", "rows", 1),
    "peers": ("frames", "peers", 1),
    "scaling": ("frames", "scaling", 1),
    "gallery": ("gallery_size", "rows", 1),
    "strangers": ("gallery_size", "strangers", 1),
    "enrol": ("enrolling", "from_a_photo", 1),
    "network": ("enrolling", "new_network", 2),
    "import": ("files", "galleries", 1),
    "decoders": ("files", "decoders", 1),
    "start": ("commands", "start", 1),
    "nodes": ("nodes", "rows", 2),
    "console": ("console", "rows", 2),
    "reconstruct": ("commands", "reconstruct", 2),
    "methods": ("methods", "rows", 1),
    "interfaces": ("interfaces", "rows", 2),
}
_WITH_THE_CROWD = {"gallery", "strangers", "network", "import", "start", "nodes"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)"
    )
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no part is called {min(unknown)}")
    # Libraries size their thread pools when they are imported.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

    from benchmarks.table import HEADING, on_cores
    from face3d.errors import Face3dError

    verdicts: Counter[str] = Counter()
    print(HEADING)
    try:
        for part in parts:
            module, function, cores = PARTS[part]
            if part in _WITH_THE_CROWD:
                import_module("benchmarks.crowd").build(len(os.sched_getaffinity(0)))
            with on_cores(cores):
                for row in getattr(import_module(f"benchmarks.{module}"), function)():
                    print(row, flush=True)
                    verdicts.update([row.verdict] if row.verdict else [])
    except Face3dError as error:
        print(f"benchmarks: {error}", file=sys.stderr)
        return 2
    print(f"{verdicts['met']} of {verdicts.total()} targets met")
    return 0


if __name__ == "__main__":
    sys.exit(main())
