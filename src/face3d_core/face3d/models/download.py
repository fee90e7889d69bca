"""One file from a server."""

import bz2
import gzip
import hashlib
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from face3d.errors import Face3dError
from face3d.files import write_atomically
from face3d.models.catalogue import Model, models_folder

Progress = Callable[[int], object]

_CHUNK = 1 << 16
_TIMEOUT = 30.0  # seconds of silence from a server


def fetch(model: Model, mirror: str = "", progress: Progress = int) -> Path:
    """Download `model` into the models folder, whole and checked, or not at all.

    A `mirror` is the address of a folder that holds the files, packed as their makers pack them.
    """
    packing = ".bz2" if model.url.endswith(".bz2") else ""
    url = f"{mirror.rstrip('/')}/{model.name}{packing}" if mirror else model.url
    path = models_folder() / model.name
    with opened(url) as stream:
        write_atomically(path, checked(stream, model.size, model.sha256, progress))
    return path


@contextmanager
def opened(url: str, compressed: bool = False) -> Iterator[io.BufferedIOBase]:
    """The unpacked content. Whatever goes wrong while it is read or stored names `url`."""
    try:
        request = Request(url, headers={"Accept-Encoding": "gzip"} if compressed else {})
        with urlopen(request, timeout=_TIMEOUT) as response:
            if url.endswith(".bz2"):
                yield bz2.BZ2File(response)
            elif response.headers.get("Content-Encoding") == "gzip":
                yield gzip.GzipFile(fileobj=response)
            else:
                yield response
    except (OSError, EOFError, ValueError, HTTPException, zlib.error) as error:
        raise Face3dError(f"cannot fetch {url} to {models_folder()}: {error}") from error


def checked(
    stream: io.BufferedIOBase, size: int, sha256: str, progress: Progress = int
) -> Iterator[bytes]:
    digest, count = hashlib.sha256(), 0
    while chunk := stream.read(_CHUNK):
        count += len(chunk)
        if count > size:
            raise ValueError(f"it is larger than the {size} bytes expected")
        digest.update(chunk)
        progress(len(chunk))
        yield chunk
    if digest.hexdigest() != sha256:
        raise ValueError(f"its checksum is wrong ({count} of {size} bytes came)")
