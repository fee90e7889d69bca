"""Keeps people's models up to date from faces that were recognised beyond doubt. It is opt-in."""

import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from face3d.enrolment.identity import Judge, turned_away
from face3d.errors import Face3dError
from face3d.face import Face
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.matching.people import People
from face3d.matching.pictured import storable
from face3d.pipeline import Pipeline

logger = logging.getLogger(__name__)

LABEL = "refresh"  # marks the samples that a later refresh may erase
_EXTRA = 4.0  # score beyond what a name needs
_MOST = 10  # refreshed samples a person
_PERIOD = 24 * 3600.0  # seconds since a person's newest sample
_RETRY = 5.0  # seconds after a look that would not do


class Refresher:
    def __init__(self, pipeline: Pipeline, period: float = _PERIOD) -> None:
        self._pipeline, self._period = pipeline, period
        self._tried = -_RETRY

    def offer(self, faces: Iterable[Face]) -> None:
        for face in faces:
            sure = face.name is not None and face.candidates[0].score >= face.threshold + _EXTRA
            if (
                sure
                and face.verified
                and turned_away(face.sample) < 30
                and time.monotonic() - self._tried > _RETRY
            ):
                self._tried = time.monotonic()
                try:
                    self._refresh(face)
                except Face3dError as error:
                    logger.warning("a model was not refreshed: %s", error)

    def _refresh(self, face: Face) -> None:
        gallery, name = self._pipeline.gallery, face.candidates[0].name
        revision, stored = gallery.revision, gallery.sample_info(name)
        if (
            time.time() - max(datetime.fromisoformat(s.added).timestamp() for s in stored)
            < self._period
        ):
            return
        if self._pipeline.hindrance(face.sample) or not self._is_beyond_doubt(face, name):
            return
        samples = [Sample(replace(s.frame, label=LABEL), s.pose) for s in storable([face.sample])]
        gallery.add(name, samples, expect_revision=revision)
        for old in [s for s in stored if s.label == LABEL][: len(samples) - _MOST]:
            gallery.remove_sample(old.id)

    def _is_beyond_doubt(self, face: Face, name: str) -> bool:
        """The name rests on the whole track; the look that is stored has to earn it alone.

        It must do so against what was enrolled, so that small steps never lead to another face.
        """
        judge = Judge(self._pipeline)
        if [fit.name for fit in judge.fits([face.sample]) if fit.score >= face.threshold] != [name]:
            return False
        samples = self._pipeline.gallery.samples(name).values()
        enrolled = [sample for sample in samples if sample.frame.label != LABEL]
        if not enrolled:
            return False
        with Gallery.in_memory() as scratch:
            scratch.add(name, enrolled)
            fits = judge.method.match_all([face.sample], People(scratch, judge.method))
        return any(fit.score >= self._pipeline.config.decision.needed(1) + _EXTRA for fit in fits)
