"""Fits the weights that turn the first thesis's three methods' measurements into scores.

Usage: python -m training.calibrate_thesis

Each score is a logistic regression on at most five terms, over real and simulated sets that
count equally. It is then lowered until no set's strangers are named too often. The table that this
prints is cross-validated: nobody is scored by weights that were fitted on their own face.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from face3d.decision import DecisionSettings
from face3d.detection.dlib_finder import DlibFinder
from face3d.frame import Array, Frame, Sample
from face3d.io.sources import read_frames
from face3d.matching import embedding_svm
from face3d.matching.colored_icp import ColoredIcp
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.projection_25d import Projection25d
from face3d.matching.registration_method import closest
from face3d.matching.thesis_score import FILE, OFFSET, Terms, table_for
from face3d.matching.thesis_settings import ThesisSettings
from face3d.registration.align import align
from face3d.registration.mean_face import refine, sample_at
from face3d.registration.pairwise import Prepared
from face3d.simulation.person import random_person
from face3d.simulation.scenes import film, head_turn, walk_up
from training.captures import random_camera, views_of
from training.paths import DATA, WEIGHTS, head_model

FIRST_SEED = 3_000_000
ENROLLED, STRANGERS = 20, 40  # in each simulated set
FOLDS = 4
WRONG_NAMES = 0.0025  # of a set's frames, at most; half of what is promised for unseen people
DECISION = DecisionSettings()


@dataclass(frozen=True)
class Faces:
    name: str
    enrolled: list[list[Sample]]  # by person; strangers are numbered after them
    probes: list[tuple[int, Sample]]


@dataclass(frozen=True)
class Trials:
    """Every comparison of a set's probes with its enrolled people."""

    name: str
    people: int
    truth: Array  # each probe's person
    probe: Array  # these three have a row for each comparison
    person: Array
    terms: Array

    def scores(self, weights: Array) -> Array:
        """Probes x people."""
        table = np.full((len(self.truth), self.people), -np.inf)
        table[self.probe, self.person] = self.terms @ weights[:-1] + weights[-1]
        return table

    def among(self, chosen: Array) -> "Trials":
        """Without the faces, on either side, of those for whom `chosen` is false."""
        rows = chosen[self.truth[self.probe]] & chosen[self.person]
        return replace(
            self, probe=self.probe[rows], person=self.person[rows], terms=self.terms[rows]
        )


def posed(frame: Frame, pose: Array) -> Sample:
    """As the tracker would have it."""
    return sample_at(frame, align(frame, refine(frame, pose).pose, rounds=3))


def real(name: str) -> Faces:
    finder = DlibFinder()

    def samples(part: str, person: str) -> list[Sample]:
        frames = read_frames(DATA / name / part / person)
        return [posed(frame, face.pose) for frame in frames for face in finder.find(frame)[:1]]

    enrolled = sorted(path.name for path in (DATA / name / "enroll").iterdir())
    everyone = enrolled + sorted({p.name for p in (DATA / name / "probe").iterdir()} - {*enrolled})
    probes = [
        (i, sample) for i, person in enumerate(everyone) for sample in samples("probe", person)
    ]
    return Faces(name, [samples("enroll", person) for person in enrolled], probes)


def from_one_view(faces: Faces) -> Faces:
    """The same people with one sample each, so that good captures also meet at wide angles."""
    enrolled = [[own[i % len(own)]] for i, own in enumerate(faces.enrolled)]
    return Faces(f"{faces.name}/1", enrolled, faces.probes)


def walk_ups() -> Faces:
    """People enrolled from a head turn close by, as users do it. Half have other cameras."""
    model, enrolled, probes = head_model(), [], []
    for i in range(ENROLLED + STRANGERS):
        seed = FIRST_SEED + i
        person, camera = random_person(model, seed), None
        if i % 2:
            camera = random_camera(np.random.default_rng(seed))
            camera = replace(camera, lens=replace(camera.lens, cx=111.5, cy=85.0))
        if i < ENROLLED:
            turning = film(head_turn(person, seed, frames=10), seed, camera)
            enrolled.append([posed(shot.frame, shot.poses[0]) for shot in turning])
        walking = film(walk_up(person, seed, frames=6, start=1.4, end=0.45), seed + 1, camera)
        probes += [(i, posed(shot.frame, shot.poses[0])) for shot in walking]
    return Faces("walk-ups", enrolled, probes)


def stills() -> Faces:
    """People enrolled from one front view, then seen from any side by all kinds of camera."""
    model, enrolled, probes = head_model(), [], []
    for i in range(ENROLLED + STRANGERS):
        seed = FIRST_SEED + 1000 + i
        views = views_of(random_person(model, seed), np.random.default_rng(seed))
        first, *rest = (posed(view.frame(), view.pose) for view in views)
        enrolled += [[first]] if i < ENROLLED else []
        probes += [(i, sample) for sample in rest]
    return Faces("stills", enrolled, probes)


def unlit(sample: Sample) -> Sample:
    return Sample(replace(sample.frame, intensity=None), sample.pose)


def comparisons(faces: Faces) -> Iterator[tuple[str, int, int, Terms]]:
    """The method, probe, person and terms of each comparison, with intensity and without."""
    settings = ThesisSettings(elimination=0.0)  # as in a gallery of one, every model is tried
    methods = ColoredIcp(settings), Projection25d(settings)
    for change in (lambda sample: sample, unlit):
        people = {str(i): [change(s) for s in own] for i, own in enumerate(faces.enrolled) if own}
        templates = [{name: m.template(own) for name, own in people.items()} for m in methods]
        for probe, (_, sample) in enumerate(tqdm(faces.probes, faces.name, disable=None)):
            face = Prepared(change(sample), settings)
            for method, known in zip(methods, templates, strict=True):
                for name, trials in method.search(face, known).items():
                    if trials:
                        yield method.name, probe, int(name), closest(trials).terms
    flat = embedding_svm.EmbeddingSvm(EmbeddingSettings())
    known = {i: flat.template(own) for i, own in enumerate(faces.enrolled) if own}
    for probe, (_, sample) in enumerate(faces.probes):
        if (embedding := flat.embed(sample)) is not None:
            for person, template in known.items():
                *_, terms = embedding_svm.compare(
                    embedding, embedding_svm.pixel_size(sample), template
                )
                yield flat.name, probe, person, terms


def measure(faces: Faces) -> dict[str, tuple[list[str], Trials]]:
    """For each table of weights: the names of its terms, and its trials."""
    tables: dict[str, list[tuple[int, int, Terms]]] = {}
    for method, probe, person, terms in comparisons(faces):
        tables.setdefault(table_for(method, terms), []).append((probe, person, terms))
    truth, measured = np.array([person for person, _ in faces.probes]), {}
    for table, rows in tables.items():
        probes, people, terms = zip(*rows, strict=True)
        columns = np.array(probes), np.array(people), np.array([[*row.values()] for row in terms])
        measured[table] = [*terms[0]], Trials(faces.name, len(faces.enrolled), truth, *columns)
    return measured


def fit(sets: list[Trials]) -> Array:
    """A weight for each term, then the offset."""
    pairs = [(trials.terms, trials.truth[trials.probe] == trials.person) for trials in sets]
    weights = regress(pairs, focus=4.0)
    # Names are given far out in the strangers' tail, so that is where the scale must hold. Too few
    # strangers get there to fit all the weights on.
    sums = [((terms @ weights[:-1])[:, None], same) for terms, same in pairs]
    scale, offset = regress(sums, focus=DECISION.needed(ENROLLED))
    weights = np.append(scale * weights[:-1], offset)
    weights[-1] -= max(0.0, *(excess(trials, weights) for trials in sets))
    return weights


def regress(sets: list[tuple[Array, Array]], focus: float) -> Array:
    """Weights and offset of a log-likelihood ratio that is most exact near the score `focus`."""
    terms, same = (np.concatenate(parts) for parts in zip(*sets, strict=True))
    shares = [np.where(own, 1 / own.sum(), math.exp(focus) / (~own).sum()) for _, own in sets]
    model = LogisticRegression(C=1e4, tol=1e-8, solver="newton-cholesky")
    model.fit(terms, same, np.concatenate(shares))
    return np.append(model.coef_[0], model.intercept_[0] + focus)


def as_strangers(trials: Trials, scores: Array) -> Array:
    """The scores that each probe would get if its own person were not enrolled."""
    return np.where(trials.truth[:, None] == np.arange(trials.people), -np.inf, scores)


def excess(trials: Trials, weights: Array) -> float:
    """By how much scores are too high for `WRONG_NAMES`, with one person enrolled or with all."""
    scores = as_strangers(trials, trials.scores(weights))
    people = len(np.unique(trials.person))
    cases = (scores, DECISION.needed(1)), (scores.max(axis=1), DECISION.needed(people))
    return max(
        np.quantile(found[np.isfinite(found)], 1 - WRONG_NAMES, method="higher") + 0.01 - needed
        for found, needed in cases
    )


def report(table: str, sets: list[Trials]) -> None:
    held_out = [np.full((len(trials.truth), trials.people), -np.inf) for trials in sets]
    for fold in range(FOLDS):
        weights = fit([t.among(np.arange(t.truth.max() + 1) % FOLDS != fold) for t in sets])
        for trials, scores in zip(sets, held_out, strict=True):
            probes = trials.truth % FOLDS == fold
            scores[probes] = trials.scores(weights)[probes]
    for trials, scores in zip(sets, held_out, strict=True):
        needed, enrolled = DECISION.needed(trials.people), trials.truth < trials.people
        second, first = np.sort(scores, axis=1)[:, -2:].T
        named = (first >= needed) & (first >= second + DECISION.margin)
        right = (scores.argmax(axis=1) == trials.truth) & np.isfinite(first)
        others = as_strangers(trials, scores)
        print(
            f"{table:28} {trials.name:9} rank-1 {right[enrolled].mean():6.1%}"
            f"  named right {(named & right)[enrolled].mean():6.1%}"
            f"  wrong {(named & ~right).sum()}/{len(right)}"
            f"  if all were strangers {(others.max(axis=1) >= needed).sum()}/{len(right)}"
            f"  in galleries of one {(others >= DECISION.needed(1)).mean():.2%}"
        )


def calibrate(measured: list[dict[str, tuple[list[str], Trials]]]) -> None:
    tables = {}
    for table, (names, _) in measured[0].items():
        sets = [each[table][1] for each in measured]
        report(table, sets)
        tables[table] = dict(zip([*names, OFFSET], fit(sets).round(3).tolist(), strict=True))
    (WEIGHTS / FILE.name).write_text(json.dumps(tables, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    kinect2 = real("kinect2")
    every_set = kinect2, from_one_view(kinect2), real("rap3df"), walk_ups(), stills()
    calibrate([measure(faces) for faces in every_set])
