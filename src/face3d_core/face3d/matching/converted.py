"""Other people's networks in ONNX form, converted on first use and kept in the user's cache."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from face3d import models
from face3d.network import open_session

logger = logging.getLogger(__name__)


def fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def converted(key: str, convert: Callable[[], bytes]) -> Any:
    """A session of the model that `convert` gives. `key` changes whenever that model would."""
    cached = user_cache_path("face3d") / "networks" / f"{key}.onnx"
    try:
        return open_session(cached)
    except Exception:  # noqa: BLE001 - not there yet, or damaged
        model = convert()
    try:
        models.write_atomically(cached, [model])
    except OSError as error:
        logger.debug("the converted network is not kept: %s", error)
    return open_session(model)
