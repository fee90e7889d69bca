"""Fits the weights of the `fused` method's three tables, and prints their held-out figures.

Usage: python -m training.calibrate_fused
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Array
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.fused import Fused, nearest_view, registered
from face3d.matching.fused_score import FILE, fused_terms, trust
from face3d.matching.signature import HAS_EMBEDDING, probe_signature
from face3d.registration.agreement import Agreement
from training.faces import Faces, real, stills, walk_ups
from training.scoring import Case, calibrate


@dataclass(frozen=True)
class Measured:
    name: str
    truth: Array
    probes: list[Array]  # signatures; a face that was not found has none, and comes last
    people: Array
    views: list[Array]  # of each person's samples
    pairs: list[list[tuple[float, Agreement]]]  # probes x people: their angle, and their fit

    def without_embedding(self) -> "Measured":
        people = self.people.copy()
        people[:, HAS_EMBEDDING] = 0
        return replace(self, people=people)

    def case(self, label: str, others: Array, size: int, share: float) -> tuple[list[str], Case]:
        """`others` is, for each person, the sum of the signatures that share their gallery."""
        rows = [
            [
                fused_terms(probe, person, rest, angle, lambda fit=fit: fit)
                for person, rest, (angle, fit) in zip(self.people, others, pairs, strict=True)
            ]
            for probe, pairs in zip(self.probes, self.pairs, strict=True)
        ]
        kind, names = rows[0][0][0], [*rows[0][0][1]]
        terms = np.full((len(self.truth), len(self.people), len(names)), np.nan)
        terms[: len(rows)] = [[[pair[name] for name in names] for _, pair in row] for row in rows]
        trusted = np.array([trust(kind, views) for views in self.views])
        return names, Case(self.name + label, self.truth, terms, size, not label, share, trusted)


def measure(faces: Faces, method: Fused) -> Measured:
    templates = [method.template(samples) for samples in faces.enrolled]
    pairs = []
    for _, looks in faces.probes:
        nearest = (nearest_view(template, looks[-1]) for template in templates)
        row = zip(faces.enrolled, nearest, strict=True)
        pairs.append([(angle, registered(looks[-1], own[place])) for own, (place, angle) in row])
    probes = [probe_signature(looks, method.embedder) for _, looks in faces.probes]
    people = np.array([template["descriptor"] for template in templates])
    views = [template["views"] for template in templates]
    return Measured(faces.name, faces.truth, probes, people, views, pairs)


def cases(sets: list[Measured]) -> Iterator[tuple[list[str], Case]]:
    """The first set is unlike the rest, which makes it the company for a person who stands out."""
    for each in sets:
        people, alike = each.people, each.name.startswith("kinect2")
        case = partial(each.case, share=1 / 3 if alike else 1)  # kinect2 comes in three forms
        yield case("", people.sum(axis=0) - people, len(people))
        yield case(", alone", 0 * people, 1)
        yield case(", in pairs", np.roll(people, 1, axis=0), 2)
        for count in (4, 30) if alike else ():
            company = 0 * people + sets[0].people[:count].sum(axis=0)
            yield case(f", among {count} unlike", company, count + 1)


def table(sets: list[Measured]) -> tuple[list[str], list[Case]]:
    names, found = zip(*cases(sets), strict=True)
    return names[0], list(found)


def measure_all() -> tuple[list[Measured], list[Measured]]:
    """Every set with intensity, and without."""
    finder, method = DepthFinder(), Fused(EmbeddingSettings())
    assert method.embedder is not None, "run `face3d models fetch` first"
    kinect2 = real("kinect2", finder)
    fronts = [[max(own, key=lambda sample: sample.view[2])] for own in kinect2.enrolled]
    single = replace(kinect2, name="kinect2, one still", enrolled=fronts)
    sets = (
        real("rap3df", finder),
        kinect2,
        single,
        real("kinect2", finder, coarse=True),
        walk_ups(),
        stills(),
    )
    return [measure(faces, method) for faces in sets], [
        measure(faces.unlit(), method) for faces in sets
    ]


def main(lit: list[Measured], unlit: list[Measured]) -> None:
    plain = [each.without_embedding() for each in lit]
    calibrate(FILE, {"embedding": table(lit), "intensity": table(plain), "shape": table(unlit)})


if __name__ == "__main__":
    main(*measure_all())
