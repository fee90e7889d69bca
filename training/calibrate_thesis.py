"""Fits the weights of the theses' methods, and prints their held-out figures.

Usage: python -m training.calibrate_thesis [METHOD...]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from tqdm import tqdm

from face3d.config import Config
from face3d.detection.finder import Finder
from face3d.frame import Sample
from face3d.matching.nearest import NearestNeighbour
from face3d.matching.thesis_score import FILE, Terms, table_for
from face3d.methods.icp_and_svm.registration_method import Look, RegistrationMethod, closest
from face3d.methods.registry import make_finder, make_matcher
from face3d.photos.landmarks import face_of
from face3d.photos.sample import draped, photo_look
from training import photo_faces
from training.faces import Faces, real, stills, walk_ups
from training.scoring import Case, calibrate

METHODS = (
    *("colored_icp", "projection_25d", "embedding_svm"),
    *("pointnet", "pointnet2", "pointconv", "vgg16", "resnet50"),
)


@cache
def sets(kind: type[Finder]) -> list[Faces]:
    kinect2, coarse = real("kinect2", kind()), real("kinect2", kind(), True)
    single = replace(kinect2, name="kinect2, one still", enrolled=[e[:1] for e in kinect2.enrolled])
    return [kinect2, single, coarse, real("rap3df", kind()), *simulated()]


@cache
def simulated() -> list[Faces]:
    return [walk_ups(), stills()]


@cache
def photos() -> list[Faces]:
    london = photo_faces.london()
    harder = photo_faces.london(fronts=True), photo_faces.london(small=True)
    blurred = redrawn(photo_faces.out_of_focus(london))
    return [london, *harder, blurred, photo_faces.simulated()]


def redrawn(faces: Faces) -> Faces:
    """With each sample's intensity made anew from its colour."""

    def anew(samples: list[Sample]) -> list[Sample]:
        return [draped(photo_look(face_of(sample))) for sample in samples]

    probes = [(person, anew(looks)) for person, looks in faces.probes]
    return Faces(faces.name, [*map(anew, faces.enrolled)], probes)


def comparisons(
    method: RegistrationMethod | NearestNeighbour, faces: Faces
) -> Iterator[tuple[str, int, int, Terms]]:
    """The table, probe, person and terms of each comparison."""
    templates = {str(i): method.template(own) for i, own in enumerate(faces.enrolled) if own}
    for probe, (_, looks) in enumerate(tqdm(faces.probes, faces.name, disable=None)):
        if isinstance(method, RegistrationMethod):
            trials = method.search(Look(looks[-1], method.settings), templates)
            found = {name: closest(own) for name, own in trials.items() if own}
        else:
            vectors = method.probe(looks)
            found = {name: method.nearest(vectors, looks[-1], t) for name, t in templates.items()}
        for name, best in found.items():
            if best is not None:
                table = table_for(method.name, best.terms, looks[-1].is_photo)
                yield table, probe, int(name), best.terms


def tables_of(name: str) -> dict[str, tuple[list[str], list[Case]]]:
    config = Config(method=name, thesis={"elimination": 0.0})  # as in a gallery of one
    method, tables = make_matcher(config), {}
    if isinstance(method, NearestNeighbour):
        method.embed = cache(method.embed)  # sets share samples, and VGG16 is slow
    lit = sets(type(make_finder(config)))
    for faces in (*lit, *map(Faces.unlit, lit), *photos()):
        people, arrays = len(faces.enrolled), {}
        for table, probe, person, terms in comparisons(method, faces):
            if table not in arrays:
                arrays[table] = np.full((len(faces.truth), people, len(terms)), np.nan)
                _, cases = tables.setdefault(table, ([*terms], []))
                cases.append(Case(faces.name, faces.truth, arrays[table], people, together=True))
                cases.append(Case(f"{faces.name}, alone", faces.truth, arrays[table], 1, False))
            arrays[table][probe, person] = [*terms.values()]
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(METHODS))
    for name in parser.parse_args().methods or METHODS:
        calibrate(FILE, tables_of(name), keep_others=True)


if __name__ == "__main__":
    main()
