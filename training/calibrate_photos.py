"""Fits the `fused` method's tables for photos, and prints their held-out figures.

Usage: python -m training.calibrate_photos
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.linear_model import LogisticRegression

from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Array
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.fused import Fused, nearest_view
from face3d.matching.fused_score import PHOTO_FILE
from face3d.matching.photo_look import PhotoLook, photo_look, unpacked
from face3d.matching.photo_score import Pairing, album_terms, colour_terms, pair_with, photo_terms
from face3d.matching.score_tables import OFFSET, Terms
from face3d.matching.signature import HAS_EMBEDDING
from training import calibrate_fused
from training.faces import Faces, real
from training.paths import WEIGHTS
from training.photo_faces import kept, london, out_of_focus, simulated
from training.scoring import Case, calibrate

METHOD = Fused(EmbeddingSettings())
Table = tuple[list[str], list[Case]]
Scorer = Callable[[PhotoLook, Array], tuple[str, Terms] | None]  # of a probe, and the others' sum


@dataclass(frozen=True)
class Measured:
    """Photos against enrolled people."""

    name: str
    truth: Array
    looks: list[PhotoLook]
    templates: list[dict[str, Array]]
    scorers: list[list[Scorer]]  # probes x people

    @property
    def people(self) -> Array:
        return np.array([template["descriptor"] for template in self.templates])

    def case(self, label: str, others: Array, size: int, embedding: bool) -> tuple[list[str], Case]:
        rows = [
            [
                score(look if embedding else _plain(look), rest)
                for score, rest in zip(row, others, strict=True)
            ]
            for look, row in zip(self.looks, self.scorers, strict=True)
        ]
        names = [*rows[0][0][1]]
        terms = np.array(
            [
                [[pair[1][name] if pair else np.nan for name in names] for pair in row]
                for row in rows
            ]
        )
        return names, Case(self.name + label, self.truth, terms, size, not label)


def measure(faces: Faces) -> Measured:
    templates = [METHOD.template(samples) for samples in faces.enrolled]
    looks = [photo_look(sample, METHOD.embedder) for _, (sample,) in faces.probes]

    def scorer(look: PhotoLook, template: dict[str, Array]) -> Scorer:
        if photos := unpacked(template):
            return partial(_against_photos, pair_with(look, photos))
        return partial(_against_frames, template["descriptor"], nearest_view(template, look)[1])

    scorers = [[scorer(look, template) for template in templates] for look in looks]
    return Measured(faces.name, faces.truth, looks, templates, scorers)


def _against_photos(pairing: Pairing, look: PhotoLook, others: Array) -> tuple[str, Terms] | None:
    return photo_terms(look, pairing, others)


def _against_frames(
    person: Array, angle: float, look: PhotoLook, others: Array
) -> tuple[str, Terms] | None:
    return colour_terms(look.signature, person, others, angle)


def _plain(look: PhotoLook) -> PhotoLook:
    signature = look.signature.copy()
    signature[HAS_EMBEDDING] = 0
    return replace(look, signature=signature)


def table(sets: list[Measured], unlike: Array, embedding: bool) -> Table:
    """`unlike` are signatures of another kind, as company for a person who stands out."""

    def cases() -> Iterator[tuple[list[str], Case]]:
        for each in sets:
            people = each.people
            yield each.case("", people.sum(axis=0) - people, len(people), embedding)
            yield each.case(", alone", 0 * people, 1, embedding)
            yield each.case(", among 4 unlike", 0 * people + unlike[:4].sum(axis=0), 5, embedding)

    names, found = zip(*cases(), strict=True)
    return names[0], list(found)


def album_weights(sets: list[Measured], embedding: bool) -> dict[str, float]:
    """Unshifted, since a photo that is wrongly left out is a loss too."""
    rows, same = [], []
    for each in sets:
        looks = [(i, look) for i, own in enumerate(each.templates) for look in unpacked(own)]
        looks += [
            (i, look)
            for i, look in zip(each.truth, each.looks, strict=True)
            if i < len(each.templates)
        ]
        for number, ((i, a), (j, b)) in enumerate(combinations(looks, 2)):
            if i == j or number % 7 == 0:
                rows.append(album_terms(a if embedding else _plain(a), pair_with(a, [b]))[1])
                same.append(i == j)
    model = LogisticRegression(C=1e3, class_weight="balanced", solver="newton-cholesky")
    model.fit([[*row.values()] for row in rows], same)
    return dict(
        zip(
            [*rows[0], OFFSET],
            np.append(model.coef_, model.intercept_).round(3).tolist(),
            strict=True,
        )
    )


def strangers(enrolled: Faces, probes: Faces) -> Faces:
    """Real people of two sets, who are strangers to each other."""
    others = [(len(enrolled.enrolled) + i, looks) for i, looks in probes.probes[::3]]
    return Faces(f"{probes.name} against {enrolled.name}", enrolled.enrolled, others)


def main() -> None:
    assert METHOD.embedder is not None, "run `face3d models fetch` first"
    frames = [kept(name, partial(real, name, DepthFinder())) for name in ("kinect2", "rap3df")]
    sets = london(), london(fronts=True), london(small=True), out_of_focus(london())
    photos = kept(
        "photos_measured", lambda: [*map(measure, (*sets, simulated("photos", "photos")))]
    )
    sets = simulated("tof", "photos"), *(strangers(each, london()) for each in frames)
    colour = kept("colour_measured", lambda: [*map(measure, sets)])
    walks = simulated("photos", "tof"), *(strangers(london(), each) for each in frames)
    lit = kept("walks_measured", lambda: [calibrate_fused.measure(each, METHOD) for each in walks])
    unlit = kept(
        "unlit_measured", lambda: [calibrate_fused.measure(each.unlit(), METHOD) for each in walks]
    )
    calibrate(
        PHOTO_FILE,
        {
            "photos, embedding": table(photos, colour[-1].people, True),
            "photos, intensity": table(photos, colour[-1].people, False),
            "colour, embedding": table(colour, photos[0].people, True),
            "colour, intensity": table(colour, photos[0].people, False),
            "from photos, embedding": walk_table(lit, colour[0].people),
            "from photos, intensity": walk_table(
                [each.without_embedding() for each in lit], colour[0].people
            ),
            "from photos, shape": walk_table(unlit, colour[0].people),
        },
    )
    tables = json.loads((WEIGHTS / PHOTO_FILE).read_text(encoding="utf-8"))
    for name, embedding in (("embedding", True), ("intensity", False)):
        tables[f"album, {name}"] = album_weights([photos[0], photos[-1]], embedding)
    (WEIGHTS / PHOTO_FILE).write_text(json.dumps(tables, indent=2) + "\n", encoding="utf-8")


def walk_table(sets: list[calibrate_fused.Measured], measured: Array) -> Table:
    """ToF frames against people from photos, who may be among people who were `measured`."""

    def cases() -> Iterator[tuple[list[str], Case]]:
        for each in sets:
            people = each.people
            yield each.case("", people.sum(axis=0) - people, len(people), 1)
            yield each.case(", alone", 0 * people, 1, 1)
            yield each.case(", among 19 from ToF", 0 * people + measured[:19].sum(axis=0), 20, 1)

    names, found = zip(*cases(), strict=True)
    return names[0], list(found)


if __name__ == "__main__":
    main()
