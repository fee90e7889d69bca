"""What PCD and PLY share: a text header, then a table of points in text or binary."""

import io
import re
import warnings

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
    try:
        with warnings.catch_warnings(action="ignore"):  # about blank lines
            table = (
                np.loadtxt(io.BytesIO(body), layout, max_rows=count, ndmin=1)
                if text
                else np.frombuffer(body, layout, min(count, len(body) // layout.itemsize))
            )
    except (ValueError, OverflowError) as error:
        cause = ascii(str(error).partition(";")[0])[1:-1]
        raise Face3dError(f"its points do not fit its header: {cause}") from None
    if len(table) != count:
        raise Face3dError(f"is cut off: it holds {len(table)} of its {count} points")
    return [table[name][:, 0] for name in layout.names or ()]
