"""How long the `face3d` command keeps its user waiting, by the clock."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import crowd, people
from benchmarks.table import Row
from face3d.errors import Face3dError
from face3d.io.bags.bag import write_bag
from training.paths import DATA


def first_line(*arguments: object, runs: int = 3) -> float:
    """The fewest seconds in which the command printed something, in `runs` runs."""
    command = [sys.executable, "-m", "face3d.cli.main", *map(str, arguments)]
    took = []
    for _ in range(runs):
        with tempfile.TemporaryFile("w+") as errors:
            start = time.monotonic()
            with subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | {"PYTHONUNBUFFERED": "1"},
            ) as process:
                process.stdout.readline()
                took.append(time.monotonic() - start)
                process.stdout.read()
            if process.returncode:
                errors.seek(0)
                raise Face3dError(f"`face3d {arguments[0]}` failed: {errors.read().strip()}")
    return min(took)


def start() -> Iterator[Row]:
    yield Row("face3d --help", first_line("--help"), limit=0.2, unit="s")
    with tempfile.TemporaryDirectory(prefix="face3d-bench-") as folder:
        write_bag(bag := Path(folder, "bag"), people.stills()[:3])
        for size, gallery, limit in (
            (people.PEOPLE, people.gallery_file(), 2),
            (crowd.SIZE, crowd.FILE, None),
        ):
            took = first_line("recognize", bag, "--gallery", gallery)
            what = f"face3d recognize: start to first result, {size:,} people"
            yield Row(what, took, limit=limit, unit="s")


def reconstruct() -> Iterator[Row]:
    """Of the second of London's people, whose photos trained no weights."""
    folder = sorted((DATA / "london" / "enroll").iterdir())[1]
    five, one = sorted(folder.glob("*.jpg"))[:5], [folder / "neutral_front.jpg"]
    with tempfile.TemporaryDirectory(prefix="face3d-bench-") as output:
        for photos, count, limit, runs in ((one, 1, 4, 3), (five, 5, 20, 1)):
            mesh = Path(output, "face.ply")
            took = first_line("reconstruct", *photos, "-o", mesh, "--overwrite", runs=runs)
            what = f"face3d reconstruct: {count} photo(s), on two cores"
            yield Row(what, took, valid=len(photos) == count, limit=limit, unit="s")
