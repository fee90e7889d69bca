"""Where training reads and writes."""

import os
from pathlib import Path

from face3d.simulation.head_model import HeadModel

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("FACE3D_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("FACE3D_TRAINING", ROOT / "build" / "training"))
WEIGHTS = ROOT / "src" / "face3d_core" / "face3d" / "weights"


def head_model() -> HeadModel:
    return HeadModel.load(DATA / "ict_facekit" / "ict_facekit.npz")
