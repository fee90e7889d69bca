"""`python -m benchmarks.accuracy.photo_stages`: face detection, and structure from motion."""

import argparse
import time
from collections.abc import Iterable

import cv2
import numpy as np

from benchmarks.accuracy.surfaces import Truth
from face3d.config.photos import PhotoSettings
from face3d.errors import Face3dError
from face3d.frame import Array, Frame
from face3d.io.formats.photos import read_photo
from face3d.io.sources import read_frames
from face3d.photos.detector import detect_faces
from face3d.reconstruction.head_model import HeadModel
from face3d.reconstruction.sfm import rebuild as sfm
from face3d.simulation.person import random_person
from face3d.simulation.photo import photo_session
from face3d.tracking.in_colour import find_faces
from training.paths import DATA, head_model
from training.staging import small_and_blurred

VIEWS = ("front", "3quarter", "profile")
SIMULATED = range(770_000, 770_010)


def detection(settings: PhotoSettings, small: bool) -> str:
    """A face counts as found if its box holds the picture's middle, where London's faces are."""
    found: dict[str, list[bool]] = {view: [] for view in VIEWS}
    false, spent = 0, []
    for path in sorted(DATA.glob("london/probe/*/*.jpg")):
        frame = read_photo(path)
        picture: Array = (small_and_blurred(frame) if small else frame).colour
        start = time.process_time()
        finds = detect_faces(picture, settings)
        spent.append(time.process_time() - start)
        middle = len(picture) / 2
        hit = any(np.abs(np.subtract(f.centre, middle)).max() < f.size / 2 for f in finds)
        found[path.stem.rpartition("_")[2]].append(hit)
        false += len(finds) - hit
    shares = " | ".join(f"{100 * np.mean(hits):.0f}%" for hits in found.values())
    what = f"{settings.detector} | {'40 px, blurred' if small else 'whole'}"
    return f"| {what} | {shares} | {false} in {len(spent)} | {1000 * np.median(spent):.0f} |"


def structure(frames: Iterable[Frame], truth: Truth, model: HeadModel) -> list[float]:
    """Millimetres of error, those of the mean head, photos used, and seconds."""
    faces = [seen.photo for frame in frames for seen in find_faces(frame, PhotoSettings(), 1)]
    start = time.process_time()
    result = sfm.reconstruct(faces)
    spent = time.process_time() - start
    errors = (result.surface.vertices, result.surface.triangles), (model.neutral, model.triangles)
    return [*(1000 * truth.error(*mesh) for mesh in errors), len(result.faces), spent]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=("yunet", "haar", "sfm"))
    stage = parser.parse_args().stage
    cv2.setNumThreads(1)
    if stage != "sfm":
        print("| detector | faces | front | three-quarter | profile | false | ms |")
        for small in (False, True):
            print(detection(PhotoSettings(detector=stage), small))
        return
    model, folder = head_model(), DATA / "mannequin"
    truth, photos = Truth.mannequin(folder), list(read_frames(folder / "photos"))
    rows = {"mannequin": structure(photos, truth, model)}
    rows["mannequin, every other photo"] = structure(photos[::2], truth, model)
    simulated = []
    for seed in SIMULATED:
        person = random_person(model, seed)
        frames = photo_session(person, seed, tuple(range(-60, 61, 10)), mood=0)
        try:
            simulated.append(structure(frames, Truth.simulated(model, person.shape), model))
        except Face3dError as error:
            print(f"{seed}: {error}")
    rows[f"median of {len(simulated)} simulated heads"] = np.median(simulated, axis=0).tolist()
    rows["the worst of them"] = max(simulated)
    print("| photos of | error, mm | the mean head's | photos used | s |")
    for what, (error, mean, used, spent) in rows.items():
        print(f"| {what} | {error:.2f} | {mean:.2f} | {used:.0f} | {spent:.1f} |")


if __name__ == "__main__":
    main()
