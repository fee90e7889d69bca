"""The demo's data set: simulated people with drawn skin, so no real person is in it.

Usage: python -m training.demo
"""

import shutil
from dataclasses import replace

import cv2
import numpy as np

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from face3d.simulation.output import write_shots
from face3d.simulation.person import random_person
from face3d.views.annotated import annotated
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
    draw_picture()


def draw_picture() -> None:
    """What the recogniser makes of each visit, over the depth that it saw."""
    pipeline = Pipeline(Gallery.in_memory(), Config())
    for name in ("ada", "ben"):
        enrolment = Enrolment(pipeline)
        for frame in read_frames(FOLDER / "enroll" / name):
            enrolment.add(frame)
        enrolment.commit(name)
    columns = []
    for visit in ("probe/ada", "probe/ben", "probe/stranger", "spoof/ada"):
        for frame in read_frames(FOLDER / visit):
            faces = pipeline.process(frame)
        views = (
            annotated(each, faces)[40:-70, 130:-130]
            for each in (frame, replace(frame, intensity=None))
        )
        columns.append(np.vstack([*views]))
    picture = cv2.resize(np.hstack(columns), None, None, 0.6, 0.6, cv2.INTER_AREA)
    cv2.imwrite(str(ROOT / "docs" / "images" / "demo.png"), picture)


if __name__ == "__main__":
    main()
