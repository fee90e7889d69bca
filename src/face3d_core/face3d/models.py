"""Other people's trained models: where they are looked for, and how they are fetched."""

import bz2
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_data_path

from face3d.errors import Face3dError

DLIB_EMBEDDING = "dlib_face_recognition_resnet_model_v1.dat"
DLIB_LANDMARKS = "shape_predictor_5_face_landmarks.dat"
SFACE = "face_recognition_sface_2021dec.onnx"
MTCNN = ("pnet.pt", "rnet.pt", "onet.pt")

_CHUNK = 1 << 16
_TIMEOUT = 30.0  # seconds of silence from a server


@dataclass(frozen=True)
class Model:
    name: str
    group: str  # what `face3d models fetch` calls it
    url: str
    size: int  # this and the checksum are the file's once it is unpacked
    sha256: str


_DLIB = "https://github.com/davisking/dlib-models/raw/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
_MTCNN = "https://github.com/timesler/facenet-pytorch/raw/787da06156087cd6b616fe6608213722bddc30cd"
CATALOGUE = (
    Model(
        DLIB_EMBEDDING,
        "dlib",
        f"{_DLIB}/{DLIB_EMBEDDING}.bz2",
        22_466_066,
        "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    ),
    Model(
        DLIB_LANDMARKS,
        "dlib",
        f"{_DLIB}/{DLIB_LANDMARKS}.bz2",
        9_150_489,
        "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    ),
    Model(
        "pnet.pt",
        "mtcnn",
        f"{_MTCNN}/data/pnet.pt",
        28_570,
        "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",
    ),
    Model(
        "rnet.pt",
        "mtcnn",
        f"{_MTCNN}/data/rnet.pt",
        403_147,
        "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",
    ),
    Model(
        "onet.pt",
        "mtcnn",
        f"{_MTCNN}/data/onet.pt",
        1_559_269,
        "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",
    ),
    Model(
        SFACE,
        "sface",
        f"https://huggingface.co/opencv/face_recognition_sface/resolve/main/{SFACE}",
        38_696_353,
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    ),
)

# Packages that hold copies, and the folder in each. They are never imported.
_PACKAGES = {"face_recognition_models": "models", "facenet_pytorch": "data"}


def models_folder() -> Path:
    """Where models are fetched to, and looked for first."""
    named = os.environ.get("FACE3D_MODELS")
    return Path(named).expanduser() if named else user_data_path("face3d") / "models"


def find_model(name: str) -> Path | None:
    """The model file called `name`. When FACE3D_MODELS is set, no other folder is searched."""
    return next((folder / name for folder in _folders() if (folder / name).is_file()), None)


def require_model(name: str) -> Path:
    """As `find_model`, for a model that the user's choice of method cannot do without."""
    path = find_model(name)
    if path is None:
        group = next(model.group for model in CATALOGUE if model.name == name)
        raise Face3dError(f"{name} is not in {models_folder()}: run `face3d models fetch {group}`")
    return path


def is_intact(model: Model, path: Path) -> bool:
    return (
        path.is_file()
        and path.stat().st_size == model.size
        and hashlib.sha256(path.read_bytes()).hexdigest() == model.sha256
    )


def fetch(model: Model, mirror: str = "", progress: Callable[[int], object] = int) -> Path:
    """Download `model` into the models folder, whole and checked, or not at all.

    A `mirror` is the address of a folder that holds the makers' files under their own names.
    """
    from http.client import HTTPException

    url = f"{mirror.rstrip('/')}/{model.url.rpartition('/')[2]}" if mirror else model.url
    path = models_folder() / model.name
    try:
        write_atomically(path, _checked(model, _download(url), progress))
    except (OSError, EOFError, ValueError, HTTPException) as error:
        raise Face3dError(f"cannot fetch {url} to {path.parent}: {error}") from error
    return path


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    """A reader in another process sees the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder) / path.name
        with partial.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def _folders() -> Iterator[Path]:
    yield models_folder()
    if os.environ.get("FACE3D_MODELS"):
        return
    for package, folder in _PACKAGES.items():
        spec = find_spec(package)
        if spec is not None and spec.origin is not None:
            yield Path(spec.origin).parent / folder


def _download(url: str) -> Iterator[bytes]:
    from urllib.request import urlopen

    with urlopen(url, timeout=_TIMEOUT) as response:
        stream = bz2.open(response) if url.endswith(".bz2") else response  # noqa: SIM115
        while chunk := stream.read(_CHUNK):
            yield chunk


def _checked(
    model: Model, chunks: Iterable[bytes], progress: Callable[[int], object]
) -> Iterator[bytes]:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        size += len(chunk)
        if size > model.size:
            raise ValueError(f"it is larger than the {model.size} bytes expected")
        digest.update(chunk)
        progress(len(chunk))
        yield chunk
    if digest.hexdigest() != model.sha256:
        raise ValueError(f"its checksum is wrong ({size} of {model.size} bytes came)")
