"""The weights that ship with face3d. `training/` rebuilds each of them."""

from pathlib import Path

FOLDER = Path(__file__).parent
