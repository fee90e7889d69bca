"""Turns aligned face chips into embeddings, with a fetched network or a user's ONNX file."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from face3d.config.embedding import EmbeddingSettings, Network
from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.geometry.anchors import EYE_CORNERS_AND_NOSE, EYES_NOSE_AND_MOUTH, Anchors, locate
from face3d.models import catalogue
from face3d.models.converted import converted, fingerprint
from face3d.models.network import open_session

FETCHED = {
    "mbf": catalogue.MBF,
    "mfn": catalogue.MFN,
    "dlib": catalogue.DLIB_EMBEDDING,
    "sface": catalogue.SFACE,
}
_CONVERSION = 1  # goes up when a converter gives another model


@dataclass(frozen=True)
class _Convention:
    """The chips that one kind of network was trained on."""

    size: int  # unless its file says otherwise
    anchors: Anchors
    places: Array  # where those lie, as shares of the chip's side
    offset: float = 0.0
    gain: float = 1.0


_DLIB = np.array(
    [[0.8596, 0.2135], [0.6461, 0.229], [0.1206, 0.2137], [0.3341, 0.2291], [0.4901, 0.6278]]
)
_ARCFACE = np.array([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]])
_CONVENTIONS = {
    **dict.fromkeys(
        ("mbf", "mfn", "arcface"),
        _Convention(112, EYES_NOSE_AND_MOUTH, _ARCFACE / 112, 127.5, 1 / 127.5),
    ),
    "dlib": _Convention(150, EYE_CORNERS_AND_NOSE, (_DLIB + 0.25) / 1.5),
    "sface": _Convention(112, EYES_NOSE_AND_MOUTH, _ARCFACE / 112),
    # FaceNet was trained on a detector's boxes with a margin, which put the eyes higher.
    "facenet": _Convention(160, EYES_NOSE_AND_MOUTH, _ARCFACE / 112 - (0, 0.06), 127.5, 1 / 128),
}


class Embedder:
    """May be called from several threads, and releases the GIL."""

    def __init__(self, network: Network, session: Any, key: str, raw_pixels: bool) -> None:
        self.network = network
        self.key = key  # changes with the weights
        self._session = session
        self._convention = _CONVENTIONS[network]
        if raw_pixels:
            self._convention = replace(self._convention, offset=0.0, gain=1.0)
        (source,) = session.get_inputs()
        _, *shape = source.shape
        self._input = source.name
        self._channels_last = shape[2] in (1, 3)
        self._channels, side, _ = shape[::-1] if self._channels_last else shape
        self.size: int = side if isinstance(side, int) else self._convention.size
        self.landmarks = self._convention.places * self.size  # 5x2, where `anchors` go in a chip
        (trial,) = self(np.linspace(0, 255, self.size**2).reshape(1, self.size, self.size))
        if not (32 <= trial.size <= 4096 and np.isfinite(trial).all()):
            raise ValueError(f"its {trial.size} outputs are not an embedding")
        self.dimensions: int = trial.size

    def anchors(self, landmarks: Array) -> Array:
        """The five points that a chip is aligned on, from the usual 68 (in 2D or 3D)."""
        return locate(self._convention.anchors, landmarks)

    def __call__(self, chips: Array) -> Array:
        """Raw embeddings, NxD, of N grey or RGB chips of `size` x `size` and 0-255."""
        scaled = (np.asarray(chips, np.float32) - self._convention.offset) * self._convention.gain
        batch = scaled.reshape(*scaled.shape[:3], -1)
        if batch.shape[3] != self._channels:
            batch = np.repeat(batch.mean(axis=3, keepdims=True), self._channels, 3)
        batch = np.ascontiguousarray(batch if self._channels_last else batch.transpose(0, 3, 1, 2))
        # Many exported files fix the batch size at one.
        outputs = [self._session.run(None, {self._input: one[None]})[0] for one in batch]
        return np.concatenate(outputs, dtype=np.float32).reshape(len(batch), -1)


def load_embedder(settings: EmbeddingSettings) -> Embedder:
    """The network that `settings` name, or else dlib's."""
    network: Network = "dlib" if settings.network == "auto" else settings.network
    if settings.file:
        path = Path(settings.file).expanduser()
    elif network in FETCHED:
        path = catalogue.require_model(FETCHED[network])
    else:
        raise Face3dError(f"embedding.network {network} needs embedding.file, its ONNX file")
    try:
        return _load(network, path.resolve(), settings.raw_pixels, path.stat().st_mtime_ns)
    except OSError as error:
        raise Face3dError(f"cannot read the embedding network {path}: {error.strerror}") from error


@lru_cache(maxsize=2)  # pipelines in one process share a network, until its file changes
def _load(network: Network, path: Path, raw_pixels: bool, _changed: int) -> Embedder:
    key = f"{network}-{fingerprint(path)}"
    try:
        if network in ("mbf", "mfn", "dlib"):
            session = converted(f"{key}-{_CONVERSION}", lambda: _convert(network, path))
        else:
            session = open_session(path)
        embedder = Embedder(network, session, key + "-raw" * raw_pixels, raw_pixels)
    except Exception as error:  # onnxruntime's errors share no other base
        cause = " ".join(str(error).split())
        raise Face3dError(f"{path} is not a usable {network} network: {cause}") from error
    return embedder


def _convert(network: Network, path: Path) -> bytes:
    # onnx is slow to import, and needed only once.
    from face3d.models import dlib_network, espdl_network

    convert = dlib_network.convert if network == "dlib" else espdl_network.convert
    return convert(path.read_bytes())
