"""Fits the weights of the theses' methods, and prints their held-out figures.

Usage: python -m training.calibrate_thesis [METHOD...]
"""

import argparse
from collections.abc import Iterator
from functools import cache

import numpy as np
from tqdm import tqdm

from face3d.config import Config
from face3d.detection.finder import Finder
from face3d.matching.methods import make_finder, make_matcher
from face3d.matching.nearest import NearestNeighbour
from face3d.matching.registration_method import Look, RegistrationMethod, closest
from face3d.matching.score_tables import Terms
from face3d.matching.thesis_score import FILE, table_for
from training.faces import Faces, real, stills, walk_ups
from training.scoring import Case, calibrate

METHODS = (
    *("colored_icp", "projection_25d", "embedding_svm"),
    *("pointnet", "pointnet2", "pointconv", "vgg16", "resnet50"),
)


@cache
def sets(kind: type[Finder]) -> list[Faces]:
    return [real("kinect2", kind()), real("rap3df", kind()), *simulated()]


@cache
def simulated() -> list[Faces]:
    return [walk_ups(), stills()]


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
    for faces in sets(type(make_finder(config))):
        people, arrays = len(faces.enrolled), {}
        for each in (faces, faces.unlit()):
            for table, probe, person, terms in comparisons(method, each):
                if table not in arrays:
                    array = arrays[table] = np.full((len(faces.truth), people, len(terms)), np.nan)
                    _, cases = tables.setdefault(table, ([*terms], []))
                    cases.append(Case(faces.name, faces.truth, array, people, together=True))
                    cases.append(Case(f"{faces.name}, alone", faces.truth, array, 1, False))
                arrays[table][probe, person] = [*terms.values()]
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=", ".join(METHODS))
    for name in parser.parse_args().methods or METHODS:
        calibrate(FILE, tables_of(name), keep_others=True)


if __name__ == "__main__":
    main()
