"""Fits the weights of the first thesis's three methods, and prints their held-out figures.

Usage: python -m training.calibrate_thesis
"""

from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from face3d.detection.dlib_finder import DlibFinder
from face3d.matching import embedding_svm
from face3d.matching.colored_icp import ColoredIcp
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.projection_25d import Projection25d
from face3d.matching.registration_method import closest
from face3d.matching.score_tables import Terms
from face3d.matching.thesis_score import FILE, table_for
from face3d.matching.thesis_settings import ThesisSettings
from face3d.registration.pairwise import Prepared
from training.faces import Faces, real, stills, walk_ups
from training.scoring import Case, calibrate


def comparisons(faces: Faces) -> Iterator[tuple[str, int, int, Terms]]:
    """The method, probe, person and terms of each comparison, with intensity and without."""
    settings = ThesisSettings(elimination=0.0)  # as in a gallery of one, every model is tried
    methods = ColoredIcp(settings), Projection25d(settings)
    for each in (faces, faces.unlit()):
        people = {str(i): own for i, own in enumerate(each.enrolled) if own}
        templates = [{name: m.template(own) for name, own in people.items()} for m in methods]
        for probe, (_, looks) in enumerate(tqdm(each.probes, faces.name, disable=None)):
            face = Prepared(looks[-1], settings)
            for method, known in zip(methods, templates, strict=True):
                for name, trials in method.search(face, known).items():
                    if trials:
                        yield method.name, probe, int(name), closest(trials).terms
    flat = embedding_svm.EmbeddingSvm(EmbeddingSettings())
    known = {i: flat.template(own) for i, own in enumerate(faces.enrolled) if own}
    for probe, (_, looks) in enumerate(faces.probes):
        if (embedding := flat.embed(looks[-1])) is not None:
            for person, template in known.items():
                *_, terms = embedding_svm.compare(embedding, looks[-1].pixel_size, template)
                yield flat.name, probe, person, terms


def main() -> None:
    finder = DlibFinder()
    tables: dict[str, tuple[list[str], list[Case]]] = {}
    for faces in (real("kinect2", finder), real("rap3df", finder), walk_ups(), stills()):
        people, arrays = len(faces.enrolled), {}
        for method, probe, person, terms in comparisons(faces):
            if (table := table_for(method, terms)) not in arrays:
                array = arrays[table] = np.full((len(faces.truth), people, len(terms)), np.nan)
                _, cases = tables.setdefault(table, ([*terms], []))
                cases.append(Case(faces.name, faces.truth, array, people, together=True))
                cases.append(Case(f"{faces.name}, alone", faces.truth, array, 1, together=False))
            arrays[table][probe, person] = [*terms.values()]
    calibrate(FILE, tables)


if __name__ == "__main__":
    main()
