"""The demo's data set: simulated people with drawn skin, so no real person is in it.

Usage: python -m training.demo
"""

import shutil
from dataclasses import replace

import numpy as np

from face3d.simulation import scenes
from face3d.simulation.output import write_shots
from face3d.simulation.person import random_person
from training.paths import ROOT, head_model

FOLDER = ROOT / "src" / "face3d_bringup" / "demo"


def small(shot: scenes.Shot) -> scenes.Shot:
    """With 8-bit intensity and a black background, which pack to a third of the size."""
    frame = shot.frame
    assert frame.intensity is not None
    lit = frame.intensity * (frame.depth > 0)
    return replace(shot, frame=replace(frame, intensity=np.round(lit * 255 / lit.max())))


def main() -> None:
    model = head_model()
    ada, ben, stranger = (random_person(model, seed) for seed in (9, 7, 13))
    recordings = {
        "enroll/ada": scenes.head_turn(ada, 1),
        "enroll/ben": scenes.head_turn(ben, 2),
        "probe/ada": scenes.walk_up(ada, 3, 45, 1.2, 0.55),
        "probe/ben": scenes.walk_up(ben, 4, 45, 1.2, 0.55),
        "probe/stranger": scenes.walk_up(stranger, 5, 45, 1.2, 0.55),
        "spoof/ada": scenes.held_print(ada, 6),
    }
    for seed, (name, scene) in enumerate(recordings.items()):
        shutil.rmtree(FOLDER / name, ignore_errors=True)
        write_shots(FOLDER / name, map(small, scenes.film(scene, seed)))


if __name__ == "__main__":
    main()
