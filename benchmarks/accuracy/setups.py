"""The default method whole, without others' weights, on depth alone, and in a mixed gallery."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

from face3d.config import Config
from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind, Trial
from face3d.frame import Frame
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline

SETUPS = ("default", "no embedding", "depth only")
MIXED = "half from photos"
Trials = dict[str, list[Trial]]  # by setup


class Setups:
    def __init__(self, names: Sequence[str] = SETUPS) -> None:
        self.pipelines = {}
        for name in names:
            with tempfile.TemporaryDirectory() as empty:
                models = {} if name in ("default", MIXED) else {"FACE3D_MODELS": empty}
                with patch.dict(os.environ, models):
                    self.pipelines[name] = Pipeline(Gallery.in_memory(), Config())

    def enrol(
        self,
        person: str,
        frames: Iterable[Frame],
        stills: bool = False,
        photos: Sequence[Frame] = (),
    ) -> None:
        """Someone who is refused stays out, and so is missed in every trial.

        The mixed gallery takes `photos` instead, if there are any.
        """
        frames = list(frames)
        for setup, pipeline in self.pipelines.items():
            enrolment = Enrolment(pipeline, stills)
            for frame in photos if photos and setup == MIXED else _seen_by(setup, frames):
                enrolment.add(frame)
            with suppress(Face3dError):
                enrolment.commit(person, force=True)

    def run(
        self, frames: Iterable[Frame], kind: Kind, person: str, visit: str, stills: bool = False
    ) -> Trials:
        frames = list(frames)
        return {
            setup: list(run_trials(pipeline, _seen_by(setup, frames), kind, person, visit, stills))
            for setup, pipeline in self.pipelines.items()
        }


def joined(parts: Iterable[Trials]) -> Trials:
    whole: Trials = {}
    for part in parts:
        for setup, trials in part.items():
            whole.setdefault(setup, []).extend(trials)
    return whole


def _seen_by(setup: str, frames: list[Frame]) -> list[Frame]:
    return [replace(frame, intensity=None) for frame in frames] if setup == "depth only" else frames
