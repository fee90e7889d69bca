"""Other people's networks in ONNX form, converted on first use and kept in the user's cache."""

import hashlib
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from face3d.files import checksum, write_atomically
from face3d.models.network import open_session

logger = logging.getLogger(__name__)


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def converted(key: str, convert: Callable[[], bytes]) -> Any:
    """A session of the model that `convert` gives. `key` changes whenever that model would."""
    folder = user_cache_path("face3d") / "networks"
    # The name holds a checksum, since a model with damaged weights loads and gives wrong answers.
    with suppress(OSError):
        for cached in folder.glob(f"{key}.*onnx"):
            if cached.name == f"{key}.{checksum(cached):08x}.onnx":
                return open_session(cached)
            cached.unlink()
    model = convert()
    try:
        write_atomically(folder / f"{key}.{zlib.crc32(model):08x}.onnx", [model])
    except OSError as error:
        logger.debug("the converted network is not kept: %s", error)
    return open_session(model)
