"""What PCD and PLY share: a text header, then a table of points in text or binary."""

import re

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.optics.lens import MAX_PIXELS

MAX_BYTES = 256 << 20
_MAX_HEADER = 1 << 16


def split_header(data: bytes, last_line: bytes, kind: str) -> tuple[list[list[str]], bytes]:
    """The words of each header line, and the rest of the file."""
    end = re.search(rb"(?im)^" + last_line + rb"[ \t]*\r?\n", data[:_MAX_HEADER])
    if end is None:
        raise Face3dError(f"is not a {kind} file")
    lines = data[: end.end()].decode("utf-8-sig", "replace").splitlines()
    return [line.split() for line in lines if line.strip()], data[end.end() :]


def check_count(count: int, layout: np.dtype[np.void]) -> None:
    if not 0 <= count <= MAX_PIXELS or count * layout.itemsize > MAX_BYTES:
        raise Face3dError(f"{count} points are past the size limit of {MAX_PIXELS}")
    if not layout.names or not all(layout[name].itemsize for name in layout.names):
        raise Face3dError("its header gives a point no size")


def read_table(body: bytes, layout: np.dtype[np.void], count: int, text: bool) -> list[Array]:
    """The first value of each field of `layout`, for `count` points."""
    if text:
        columns = _parse(body, layout, count)
    else:
        table = np.frombuffer(body, layout, min(count, len(body) // layout.itemsize))
        columns = [table[name][:, 0] for name in layout.names or ()]
    if len(columns[0]) != count:
        raise Face3dError(f"is cut off: it holds {len(columns[0])} of its {count} points")
    return columns


def _parse(body: bytes, layout: np.dtype[np.void], count: int) -> list[Array]:
    from face3d.io.formats.decimals import parse_rows

    kinds = [layout[name] for name in layout.names or ()]
    *starts, width = np.cumsum([0, *(kind.shape[0] for kind in kinds)]).tolist()
    table = np.empty((min(count, (len(body) + 1) // (2 * width)), width))  # no more can be there
    rows, bad = parse_rows(np.frombuffer(body, np.uint8), table)
    if bad:
        raise Face3dError(f"point {rows + 1} is not the {width} numbers that its header promises")
    with np.errstate(all="ignore"):
        columns = [table[:rows, at].astype(k.base) for at, k in zip(starts, kinds, strict=True)]
    for at, column in zip(starts, columns, strict=True):
        if column.dtype.kind != "f" and not np.array_equal(column, table[:rows, at]):
            raise Face3dError(f"its column {at + 1} is not the {column.dtype} that its header says")
    return columns
