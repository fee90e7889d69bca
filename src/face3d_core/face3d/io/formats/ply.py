"""Reads the vertices of PLY files, and writes clouds and meshes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from face3d.errors import Face3dError
from face3d.files import replacing
from face3d.frame import Array
from face3d.io.formats.point_table import check_count, read_table, split_header

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
_READ_TYPES = _TYPES | {np.dtype(code).name: code for code in _TYPES.values()}
_ORDERS = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}


def read_ply(data: bytes) -> dict[str, Array]:
    """The vertices' properties by lower-case name, each 1xN."""
    lines, body = split_header(data, b"end_header", "PLY")
    try:
        storage = next(words[1] for words in lines if words[0] == "format")
        starts = [i for i, words in enumerate(lines) if words[0] == "element"] + [len(lines)]
        if lines[starts[0]][1] != "vertex":
            raise ValueError
        count = int(lines[starts[0]][2])
        properties = [words for words in lines[starts[0] : starts[1]] if words[0] == "property"]
        names = [name.lower() for _, _, name in properties]
        layout = np.dtype([("", _ORDERS[storage] + _READ_TYPES[p[1]], (1,)) for p in properties])
    except (StopIteration, LookupError, ValueError):
        raise Face3dError("its PLY header does not start with vertices of plain numbers") from None
    check_count(count, layout)
    columns = read_table(body, layout, count, storage == "ascii")
    return {name: column[None] for name, column in zip(names, columns, strict=True)}


def write_ply(
    path: Path, points: Array, colours: Array, triangles: Array | None = None, **extra: Array
) -> None:
    """Nx3 points with Nx3 red, green, blue bytes, and further float properties by name."""
    columns: Mapping[str, Array] = {
        **dict(zip("xyz", points.T.astype("<f4"), strict=True)),
        **dict(zip(("red", "green", "blue"), colours.T.astype("u1"), strict=True)),
        **{name: values.astype("<f4") for name, values in extra.items()},
    }
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [
        f"property {'uchar' if c.itemsize == 1 else 'float'} {n}" for n, c in columns.items()
    ]
    body = np.rec.fromarrays(list(columns.values())).tobytes()
    if triangles is not None:
        header += [f"element face {len(triangles)}", "property list uchar int vertex_indices"]
        counts = np.full(len(triangles), 3, "u1")
        body += np.rec.fromarrays([counts, *triangles.T.astype("<i4")]).tobytes()
    with replacing(path) as scratch:
        scratch.write_bytes("\n".join([*header, "end_header\n"]).encode() + body)
