"""Brings people in from files, under the checks that an enrolment has."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace as changed

from face3d.enrolment.enrolment import enrol_samples
from face3d.enrolment.identity import Judge
from face3d.face import Template
from face3d.frame import Sample, by_kind, frontmost
from face3d.gallery import templates
from face3d.gallery.expiry import NEVER
from face3d.gallery.person import Person, cleaned
from face3d.gallery.store import Gallery, GalleryChanged, Record
from face3d.matching.people import PersonGone, template_key
from face3d.matching.pictured import BESIDE
from face3d.methods.fused.templates import is_template_of, rivals
from face3d.pipeline import Pipeline
from face3d.tracking.liveness import measure_relief


def import_person(
    pipeline: Pipeline, source: Gallery, name: str, replace: bool = False, force: bool = False
) -> tuple[str, int]:
    """Returns their name here, and how many samples were new.

    Someone who is here already keeps their id, name and, without `replace`, spoken name.
    """
    if (record := next(source.records([name]), None)) is None:
        return name, 0  # they have expired just now
    person, samples = cleaned(record.person), source.decoded(record)
    if known := _already_here(pipeline.gallery, person, samples):
        person = changed(person, name=known.name)
        if replace:
            person = changed(person, expires=person.expires or NEVER)
        else:
            person = changed(person, spoken=known.spoken)
    elif _adopted(Judge(pipeline), record._replace(person=person), samples, force):
        return person.name, len(samples)
    if not replace and samples and not (samples := unseen(pipeline.gallery, person.name, samples)):
        return person.name, 0
    details = person.spoken, person.expires, person.id
    return person.name, enrol_samples(pipeline, person.name, samples, replace, force, *details)


def unseen(gallery: Gallery, name: str, samples: Sequence[Sample]) -> list[Sample]:
    """Those that the person does not have yet."""
    held = {sample.frame.depth.tobytes() for sample in gallery.samples(name).values()}
    return [sample for sample in samples if sample.frame.depth.tobytes() not in held]


def _already_here(gallery: Gallery, person: Person, samples: Sequence[Sample]) -> Person | None:
    """Namesakes of two galleries have one id, so it takes a shared sample to prove a rename."""
    same = gallery.by_id(person.id)
    if same and len(unseen(gallery, same.name, samples)) < len(samples):
        return same
    return gallery.person(person.name)


def _adopted(judge: Judge, record: Record, samples: Sequence[Sample], force: bool) -> bool:
    """Store a newcomer with the template that came with them, which spares embedding each sample.

    It refuses nobody: whatever is in doubt is left to the full checks.
    """
    gallery, key = judge.pipeline.gallery, template_key(judge.method)
    revision, template = gallery.revision, templates.among(record.templates, key)
    if (
        template is not None
        and len(samples) == len(record.samples) > 0
        and is_template_of(judge.method, template, samples)
        and _is_one_real_face(judge, samples)
        and (force or not _has_a_name(judge, template, samples))
    ):
        with suppress(GalleryChanged):
            gallery.adopt(record._replace(templates=[templates.encode(key, template)]), revision)
            return True
    return False


def _is_one_real_face(judge: Judge, samples: Sequence[Sample]) -> bool:
    measured, photos = by_kind(samples)
    if any(measure_relief(sample.frame, sample.pose).flat for sample in measured):
        return False
    if not measured or all(photo.frame.label.endswith(BESIDE) for photo in photos):
        return True
    score = judge.method.agreement([frontmost(measured)], [[frontmost(photos)]])[0]
    return bool(score >= judge.threshold)


def _has_a_name(judge: Judge, template: Template, samples: Sequence[Sample]) -> bool:
    people = judge.pipeline.people
    needed = judge.pipeline.config.decision.needed(len(people))
    try:
        return any(
            other.score >= needed
            for face, kind in zip(
                template["descriptor"], filter(None, by_kind(samples)), strict=True
            )
            for other in judge.method.candidates(
                face, frontmost(kind), people, rivals(face, people)
            )
        )
    except PersonGone:
        return True
