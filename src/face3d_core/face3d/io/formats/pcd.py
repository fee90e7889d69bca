"""Reads the Point Cloud Library's PCD files: ascii, binary and binary_compressed."""

import struct

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.formats.point_table import check_count, read_table, split_header


def read_pcd(data: bytes) -> dict[str, Array]:
    """The fields by lower-case name, each HxW."""
    lines, body = split_header(data, rb"DATA[ \t]+\w+", "PCD")
    header = {words[0].upper(): words[1:] for words in lines}
    try:
        names = [name.lower() for name in header["FIELDS"]]
        counts = map(int, header.get("COUNT", ["1"] * len(names)))
        kinds = zip(header["TYPE"], header["SIZE"], counts, strict=True)
        layout = np.dtype([("", f"<{kind.lower()}{int(size)}", (n,)) for kind, size, n in kinds])
        shape = int(header.get("HEIGHT", ["1"])[0]), int(header["WIDTH"][0])
        if (
            len(layout.names or ()) != len(names)
            or not set(header["TYPE"]) <= set("FIU")
            or min(shape) < 0
        ):
            raise ValueError
    except (LookupError, ValueError, TypeError, OverflowError):
        raise Face3dError("its PCD header lacks a sound FIELDS, SIZE, TYPE or WIDTH") from None
    storage, count = header["DATA"][0].lower(), shape[0] * shape[1]
    check_count(count, layout)
    if storage == "binary_compressed":
        columns = _unpack(body, layout, count, names)
    elif storage in ("ascii", "binary"):
        columns = read_table(body, layout, count, storage == "ascii")
    else:
        raise Face3dError(f"DATA {storage} is not ascii, binary or binary_compressed")
    return {name: c.reshape(shape) for name, c in zip(names, columns, strict=True) if name != "_"}


def _unpack(body: bytes, layout: np.dtype[np.void], count: int, names: list[str]) -> list[Array]:
    """The fields lie one after another, without those that are only padding."""
    from face3d.io.formats.lzf import decompress

    kinds = [layout[i] for i in range(len(names))]
    sizes = [kind.itemsize * count for kind in kinds]
    packed, size = struct.unpack("<II", body[:8].ljust(8))
    if size != sum(sizes):
        sizes = [0 if name == "_" else length for name, length in zip(names, sizes, strict=True)]
    data = np.zeros(sum(sizes), np.uint8)
    if size != len(data) or not decompress(np.frombuffer(body[8 : 8 + packed], np.uint8), data):
        raise Face3dError("its compressed points are cut off or damaged")
    parts = zip(np.split(data, np.cumsum(sizes)[:-1]), kinds, strict=True)
    return [part.view(kind.base)[:: kind.shape[0]] for part, kind in parts]
