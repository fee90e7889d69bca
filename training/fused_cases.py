"""Measures the trials of real faces once, and lays them out as cases to fit a table on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from face3d.frame import Array, Sample
from face3d.matching.quality import POOR
from face3d.methods.fused import signature as part
from face3d.methods.fused.comparison import Comparison, compare
from face3d.methods.fused.matcher import registered
from face3d.methods.fused.score import ScoreTable
from face3d.methods.fused.signature import Signer
from face3d.registration.agreement import Agreement
from training.fused_fit import Case
from training.paths import kept
from training.real_faces import Looks, Trial

Wanted = Callable[[str], bool]


@dataclass(frozen=True)
class Measured:
    name: str
    people: Array  # names
    faces: Array  # their raw signatures
    truth: Array  # each probe's person
    probes: Array
    fits: Array | None = None  # probes x people: how they register, where there is no embedding

    def of(self, enrolled: Wanted, probed: Wanted) -> "Measured":
        a, b = np.vectorize(enrolled)(self.people), np.vectorize(probed)(self.truth)
        fits = None if self.fits is None else self.fits[b][:, a]
        return Measured(
            self.name, self.people[a], self.faces[a], self.truth[b], self.probes[b], fits
        )

    def case(self, table: ScoreTable, together: bool) -> Case:
        faces = np.array([*map(table.normalised, self.faces)])
        others = (faces.sum(axis=0) - faces) * together
        rows = [
            compare(table.normalised(probe), faces, others, lambda row, i=i: self.fits[i, row])
            for i, probe in enumerate(self.probes)
        ]
        columns = ([getattr(row, field.name) for row in rows] for field in fields(Comparison))
        poor = np.minimum.outer(self.probes[:, part.POORNESS], faces[:, part.POORNESS]) > POOR
        # A set counts once as it is, and once more for all its variants. `lfw` has the most people.
        variant = "," in self.name
        weight = 0.2 if variant else 3.0 if self.name == "lfw" else 1.0
        return Case(
            self.name + ", alone" * (not together),
            Comparison(*map(np.concatenate, columns)),
            self.truth[:, None] == self.people,
            ~poor,
            together,
            variant,
            len(set(self.truth)),
            weight,
        )


def measure(trial: Trial, sign: Signer) -> Measured:
    enrolled = [(person, own) for person, own in trial.enrolled if own]
    sides = [
        (np.array([person for person, _ in side]), np.array([sign(own) for _, own in side]))
        for side in (enrolled, trial.probes)
    ]
    return Measured(trial.name, *sides[0], *sides[1])


def without_a_network(trials: Sequence[Trial]) -> list[Measured]:
    """The trials between depth frames, with their intensity and without."""
    measured = [
        t for t in trials if not any(side[0][1][0].is_photo for side in (t.enrolled, t.probes))
    ]
    unlit = [
        Trial(f"{t.name} (depth only)", _unlit(t.enrolled), _unlit(t.probes)) for t in measured
    ]
    lit = [replace(each, name=f"{each.name} (no network)") for each in measured]
    name = f"fused_registered_{Signer(None).width}"
    return kept(name, lambda: [_registered(each) for each in lit + unlit])


def cases(table: ScoreTable, sets: Sequence[Measured]) -> Iterator[Case]:
    return (each.case(table, together) for each in sets for together in (True, False))


def _registered(trial: Trial) -> Measured:
    def fit(look: Sample, own: list[Sample]) -> Agreement:
        found = registered(look, max(own, key=lambda s: s.view @ look.view))
        return Agreement(*(getattr(found, field.name) for field in fields(Agreement)))

    fits = [[fit(look, own) for _, own in trial.enrolled if own] for _, (look,) in trial.probes]
    return replace(measure(trial, Signer(None)), fits=np.array(fits))


def _unlit(side: Looks) -> Looks:
    return [
        (person, [Sample(replace(s.frame, intensity=None), s.pose) for s in own])
        for person, own in side
    ]
