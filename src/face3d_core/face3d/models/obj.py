"""Meshes in Wavefront OBJ files."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from face3d.files import replacing
from face3d.frame import Array


def obj_vertices(lines: Iterable[bytes], most: int | None = None) -> Array:
    """Nx3 float64. It reads no further than the `most`th."""
    rows = (line.split()[1:4] for line in lines if line.startswith(b"v "))
    return np.array(list(islice(rows, most)), float).reshape(-1, 3)


def obj_triangles(lines: Iterable[bytes]) -> Array:
    """Mx3 int32 indices from 0. A polygon becomes a fan."""
    rows = (line.split()[1:] for line in lines if line.startswith(b"f "))
    polygons = ([int(corner.split(b"/")[0]) - 1 for corner in row] for row in rows)
    fans = [(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)]
    return np.array(fans, np.int32)


def write_obj(path: Path, points: Array, colours: Array, triangles: Array) -> None:
    """Each vertex carries its colour after its position, which needs no second file."""
    with replacing(path) as scratch, scratch.open("w", newline="\n") as file:
        np.savetxt(file, np.hstack([points, colours / 255]), "v %.6f %.6f %.6f %.4f %.4f %.4f")
        np.savetxt(file, triangles + 1, "f %d %d %d")
