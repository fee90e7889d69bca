"""Fits the `fused` method's tables for photos, and prints their held-out figures.

Usage: python -m training.calibrate_photos
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Array, Sample
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.fused import Fused, nearest_view
from face3d.matching.matcher import Template
from face3d.matching.pattern import infrared_pattern, likeness
from face3d.matching.photo_look import PhotoLook, photo_look, unpacked
from face3d.matching.photo_score import (
    FILE,
    Ways,
    album_terms,
    colour_terms,
    pair_with,
    photo_terms,
    tof_terms,
)
from face3d.matching.score_tables import OFFSET
from face3d.matching.signature import HAS_DESCRIPTOR, HAS_EMBEDDING, probe_signature
from training.faces import Faces, real
from training.paths import WEIGHTS
from training.photo_faces import kept, london, out_of_focus, simulated
from training.scoring import Case, calibrate

METHOD = Fused(EmbeddingSettings())
# How far the likeliest stranger stays below the threshold. Between photos it is furthest, because
# the 25 real people there hold few look-alikes.
_SPARE, _SPARE_BETWEEN_PHOTOS = {"colour": 1.0, "rebuilt": 1.5}, 2.5
_FEWEST_PAIRS = 200  # a set that has fewer for a table cannot be split into folds
_LACKS = (), (HAS_EMBEDDING,), (HAS_EMBEDDING, HAS_DESCRIPTOR)


@dataclass(frozen=True)
class Measured:
    name: str
    truth: Array
    probes: list[PhotoLook]  # of a ToF probe, its signature and its infrared pattern
    templates: list[Template]
    # For probes x people: the terms, given the probe and the sum of everyone else's signatures.
    scorers: list[list[Callable[[PhotoLook, Array], Ways]]]

    @property
    def people(self) -> Array:
        return np.array([template["descriptor"] for template in self.templates])


def measure(faces: Faces) -> Measured:
    templates = [METHOD.template(samples) for samples in faces.enrolled]
    probes = [_probe(looks) for _, looks in faces.probes]
    scorers = [
        [_scorer(probe, looks[-1].is_photo, template) for template in templates]
        for probe, (_, looks) in zip(probes, faces.probes, strict=True)
    ]
    return Measured(faces.name, faces.truth, probes, templates, scorers)


def _probe(looks: list[Sample]) -> PhotoLook:
    if looks[-1].is_photo:
        return photo_look(looks[-1], METHOD.embedder)
    signature, pattern = probe_signature(looks, METHOD.embedder), infrared_pattern(looks)
    return PhotoLook(looks[-1].view, signature, pattern, pattern, 0.0)


def _scorer(
    probe: PhotoLook, photo: bool, template: Template
) -> Callable[[PhotoLook, Array], Ways]:
    person, angle = template["descriptor"], nearest_view(template, probe)[1]
    if not photo:
        texture = likeness(probe.texture, template["pattern"])[0]
        return lambda look, others: tof_terms(look.signature, person, others, angle, texture)
    if not (photos := unpacked(template)):
        return lambda look, others: colour_terms(look.signature, person, others, angle)
    pairing = pair_with(probe, photos)
    return lambda look, others: photo_terms(look, pairing, others)


def without(look: PhotoLook, lacks: tuple[int, ...]) -> PhotoLook:
    signature = look.signature.copy()
    signature[list(lacks)] = 0
    return replace(look, signature=signature)


def cases(each: Measured, company: Array) -> Iterator[tuple[str, list[str], Case]]:
    """For each table that applies. `company` are signatures of people enrolled otherwise."""
    people = each.people
    galleries = [("", people.sum(axis=0) - people, len(people)), (", alone", 0 * people, 1)]
    galleries += [
        (f", among {n} unlike", 0 * people + company[:n].sum(axis=0), n + 1) for n in (4, 19)
    ]
    for label, others, size in galleries:
        tables, names = {}, {}
        for lacks in _LACKS:
            for row, (probe, scorers) in enumerate(zip(each.probes, each.scorers, strict=True)):
                look = without(probe, lacks)
                for column, score in enumerate(scorers):
                    for table, terms in score(look, others[column]):
                        if table not in tables:
                            tables[table] = np.full(
                                (len(each.truth), len(people), len(terms)), np.nan
                            )
                        tables[table][row, column], names[table] = [*terms.values()], [*terms]
        for table, terms in tables.items():
            spare = _SPARE.get(table.partition(",")[0], _SPARE_BETWEEN_PHOTOS)
            case = Case(each.name + label, each.truth, terms, size, not label, spare=spare)
            if np.isfinite(terms[..., 0]).sum() >= _FEWEST_PAIRS:
                yield table, names[table], case


def album_tables(sets: list[Measured]) -> dict[str, dict[str, float]]:
    """Unshifted, since a photo that is wrongly left out is a loss too."""
    rows = defaultdict(list)
    for each in sets:
        looks = [(i, look) for i, own in enumerate(each.templates) for look in unpacked(own)]
        looks += [
            row for row in zip(each.truth, each.probes, strict=True) if row[0] < len(each.templates)
        ]
        for number, ((i, a), (j, b)) in enumerate(combinations(looks, 2)):
            if i == j or number % 7 == 0:
                pairing = pair_with(a, [b])
                for table, terms in chain(*(album_terms(without(a, x), pairing) for x in _LACKS)):
                    rows[table].append((terms, i == j))
    tables = {}
    for table, pairs in rows.items():
        model = LogisticRegression(C=1e3, class_weight="balanced", solver="newton-cholesky")
        model.fit([[*terms.values()] for terms, _ in pairs], [same for _, same in pairs])
        weights = np.append(model.coef_, model.intercept_).round(3).tolist()
        tables[table] = dict(zip([*pairs[0][0], OFFSET], weights, strict=True))
    return tables


def strangers(enrolled: Faces, probes: Faces) -> Faces:
    """Real people of two sets, who are strangers to each other."""
    others = [(len(enrolled.enrolled) + i, looks) for i, looks in probes.probes]
    return Faces(f"{probes.name} against {enrolled.name}", enrolled.enrolled, others)


def measure_all() -> tuple[list[Measured], list[Measured], list[Measured]]:
    """Photos against photos, photos against ToF frames, and ToF frames against photos."""
    frames = [kept(name, partial(real, name, DepthFinder())) for name in ("kinect2", "rap3df")]
    photos = (
        london(),
        simulated("photos", "photos"),
        london(fronts=True),
        london(small=True),
        out_of_focus(london()),
    )
    colour = simulated("tof", "photos"), *(strangers(each, london()) for each in frames)
    rebuilt = simulated("photos", "tof"), *(strangers(london(), each) for each in frames)
    return [*map(measure, photos)], [*map(measure, colour)], [*map(measure, rebuilt)]


def main(photos: list[Measured], colour: list[Measured], rebuilt: list[Measured]) -> None:
    tables: dict[str, tuple[list[str], list[Case]]] = {}
    for sets, company in ((photos, colour[-1]), (colour, photos[0]), (rebuilt, colour[0])):
        for each in sets:
            for table, names, case in cases(each, company.people):
                tables.setdefault(table, (names, []))[1].append(case)
    calibrate(FILE, tables)
    fitted = json.loads((WEIGHTS / FILE).read_text(encoding="utf-8")) | album_tables(
        [photos[0], photos[1], photos[-1]]
    )
    (WEIGHTS / FILE).write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    assert METHOD.embedder is not None, "run `face3d models fetch` first"
    main(*measure_all())
