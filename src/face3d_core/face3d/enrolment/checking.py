"""Looks through a gallery for what keeps people from being named."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from face3d.enrolment.identity import Judge
from face3d.enrolment.rating import Grade, Rating, rate
from face3d.errors import Face3dError
from face3d.frame import Sample, frontmost
from face3d.gallery.database import GalleryDamaged
from face3d.matching.chip import pixels_of
from face3d.matching.people import People, PersonGone, describe
from face3d.matching.quality import POOR, Flaw, flaw_of
from face3d.methods.fused.templates import neighbours, telling
from face3d.pipeline import Pipeline


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    score: float


@dataclass
class Findings:
    people: int
    threshold: float  # the score that a name needs in this gallery
    damaged: list[str] = field(default_factory=list)  # their pixels cannot be read
    weak: dict[str, Rating] = field(default_factory=dict)
    doubled: list[Pair] = field(default_factory=list)  # more alike than chance makes two people
    alike: list[Pair] = field(default_factory=list)  # near enough to cost each other a name


def check_gallery(
    pipeline: Pipeline, progress: Callable[[int, int], object] = lambda done, total: None
) -> Findings:
    """It reads every sample. Pairs come most alike first."""
    gallery, settings = pipeline.gallery, pipeline.config.decision
    gallery.check(pixels=False)
    judge, stamps = Judge(pipeline), gallery.stamps()
    names, held, scores = list(stamps), {}, dict[tuple[str, str], float]()
    findings = Findings(len(names), settings.needed(len(names)))
    for done, name in enumerate(names):
        try:
            gallery.samples(name)
            held[stamps[name]] = describe(gallery, judge.method, name)
        except GalleryDamaged:
            findings.damaged.append(name)
        except PersonGone:
            pass
        progress(done + 1, 2 * len(names))
    if findings.damaged:  # no template can be made of them
        return findings
    people = People(gallery, judge.method, held=held)
    near = neighbours(people)
    for done, name in enumerate(names):
        try:
            if (rating := _rating(pipeline, people, name)).grade is Grade.WEAK:
                findings.weak[name] = rating
            for other, score in _scores(judge, people, name, near.get(name, [])):
                pair = min(name, other), max(name, other)
                scores[pair] = max(score, scores.get(pair, score))
        except (PersonGone, Face3dError):
            if gallery.revision == people.revision:
                raise
        progress(len(names) + done + 1, 2 * len(names))
    # Each pair is a chance for two strangers to look alike, as each person is for one name.
    surely = settings.needed(max(math.comb(len(names), 2), len(names)))
    for pair, score in sorted(scores.items(), key=lambda item: -item[1]):
        if score >= surely:
            findings.doubled.append(Pair(pair, score))
        elif score > max(findings.threshold - settings.margin, 0):
            findings.alike.append(Pair(pair, score))
    return findings


def common_flaw(samples: Collection[Sample]) -> Flaw | None:
    """What spoils these samples' pictures, unless one of them is good."""
    pictured = [sample for sample in samples if pixels_of(sample) is not None]
    spoilt = pictured and all(flaw_of(sample, POOR) for sample in pictured)
    return flaw_of(frontmost(pictured), POOR) if spoilt else None


def _rating(pipeline: Pipeline, people: People, name: str) -> Rating:
    infos = pipeline.gallery.sample_info(name)
    suspect = (
        bool(pipeline.gallery.sample_ids(name)) and people.template(name)["poorness"].max() > POOR
    )
    return rate(infos, common_flaw(pipeline.gallery.samples(name).values()) if suspect else None)


def _scores(
    judge: Judge, people: People, name: str, others: Sequence[str]
) -> Iterator[tuple[str, float]]:
    """Of each of a person's looks, as if it stood before the camera."""
    if not others:
        return
    template, ids = people.template(name), people.sample_ids(name)
    rows = telling(template)
    for face, members in zip(template["descriptor"][rows], template["members"][rows], strict=True):
        front = np.where(members, template["views"][:, 2], -2).argmax()
        for found in judge.method.candidates(face, people.sample(name, ids[front]), people, others):
            # Two poor looks are alike in their flaws, and the pipeline names nobody by that.
            if min(template["poorness"][front], people.poorness(found)) <= POOR:
                yield found.name, found.score
