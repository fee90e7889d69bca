"""Where training reads and writes."""

import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from face3d.reconstruction.head_model import HeadModel

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("FACE3D_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("FACE3D_TRAINING", ROOT / "build" / "training"))
WEIGHTS = ROOT / "src" / "face3d_core" / "face3d" / "models" / "weights"
T = TypeVar("T")


def head_model() -> HeadModel:
    return HeadModel.load(DATA / "ict_facekit" / "ict_facekit.npz")


def kept(name: str, make: Callable[[], T]) -> T:
    """Made once, and then read from the work folder."""
    path = WORK / f"{name}.pickle"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())
