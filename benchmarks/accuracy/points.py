"""Prints the point networks' accuracy on simulated people and on `kinect2`, as Markdown.

Usage: python -m benchmarks.accuracy.points
"""

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks.accuracy.simulated import person
from face3d.config import Config
from face3d.decision import decide
from face3d.detection.depth_finder import DepthFinder
from face3d.face import Status
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline
from face3d.simulation import scenes
from training.captures import views_of
from training.faces import Faces, found, real

METHODS = ("pointnet", "pointnet2", "pointconv")
_FIRST = 20_000  # past the people of the other benchmarks


def simulated(people: int) -> Faces:
    """Each is enrolled from five frames of a head turn, and then seen in five stills.

    The stills come from another camera, from up to full profile, and at times with other hair or
    glasses. No network was trained on these people's shapes or textures.
    """
    finder, enrolled, probes, missed = DepthFinder(), [], [], []
    for i in range(people):
        seed = _FIRST + i
        who = person(seed)
        turning = scenes.film(scenes.head_turn(who, seed, frames=5), seed)
        enrolled.append(found((shot.frame for shot in turning), finder))
        _, *stills = views_of(who, np.random.default_rng(seed))
        samples = found((still.frame() for still in stills), finder)
        probes += [(i, [sample]) for sample in samples]
        missed += [i] * (len(stills) - len(samples))
    return Faces(f"{people} simulated people", enrolled, probes, tuple(missed))


def figures(method: str, faces: Faces) -> tuple[float, float, int]:
    """Rank-1 and recall, in which a missed face counts as wrong, and the wrong names."""
    with Gallery.in_memory() as gallery:
        for i, samples in enumerate(faces.enrolled):
            if samples:
                gallery.add(str(i), samples)
        pipeline = Pipeline(gallery, Config(method=method))
        first = named = wrong = 0
        for i, looks in faces.probes:
            candidates = pipeline.match(looks)
            right = bool(candidates) and candidates[0].name == str(i)
            verdict = decide(candidates, len(pipeline.people), pipeline.config.decision)
            said = verdict.status is Status.RECOGNIZED
            first, named = first + right, named + (said and right)
            wrong += said and not right
    enrolled = np.count_nonzero(faces.truth < len(faces.enrolled))
    return first / enrolled, named / enrolled, wrong


def show(methods: Sequence[str], sets: Sequence[Faces]) -> None:
    print(f"| rank-1 / recall; wrong names | {' | '.join(f'`{m}`' for m in methods)} |")
    print(f"|{'---|' * (len(methods) + 1)}")
    for faces in sets:
        for title, each in ((faces.name, faces), (f"{faces.name}, no intensity", faces.unlit())):
            cells = (
                f"{100 * first:.1f} / {100 * named:.1f}; {wrong} of {len(each.truth)}"
                for first, named, wrong in (figures(method, each) for method in methods)
            )
            print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(METHODS))
    parser.add_argument("--people", type=int, default=100)
    args = parser.parse_args()
    show(args.methods or METHODS, [simulated(args.people), real("kinect2", DepthFinder())])


if __name__ == "__main__":
    main()
