"""The thesis's fast method: point-to-plane ICP to canonical faces, then a difference of images."""

from collections.abc import Mapping, Sequence

import numpy as np

from face3d.config.thesis import ThesisSettings
from face3d.face import Template
from face3d.frame import Array
from face3d.geometry.rigid import invert
from face3d.methods.icp_and_svm.registration_method import Look, RegistrationMethod, Trial, trial
from face3d.registration.cloud import SCALES
from face3d.registration.icp import register
from face3d.registration.pairwise import Prepared
from face3d.registration.projection import difference, project

_SCALES = SCALES[:-1]  # the finest would cost most of the time, and hardly move the picture


class Projection25d(RegistrationMethod):
    name = "projection_25d"

    def __init__(self, settings: ThesisSettings) -> None:
        super().__init__(settings, geometric_weight=1.0)

    def store(self, models: Sequence[Prepared], poses: Sequence[Array]) -> Template:
        images = [project(face.scan.grid, pose) for face, pose in zip(models, poses, strict=True)]
        canonical = zip(_SCALES, models[0].levels, strict=False)
        return {"images": np.array(images)} | {
            f"cloud_{scale}": cloud for scale, cloud in canonical
        }

    def search(self, probe: Look, templates: Mapping[str, Template]) -> dict[str, list[Trial]]:
        return {name: self._compare(probe, template) for name, template in templates.items()}

    def _compare(self, probe: Look, template: Template) -> list[Trial]:
        """One registration serves all of a person's models."""
        canonical = tuple(template[f"cloud_{scale}"] for scale in _SCALES)
        image = project(probe.scan.grid, invert(register(canonical, probe.target).pose))
        trials = (
            trial(difference(theirs, image), template, model, probe.conditions)
            for model, theirs in enumerate(template["images"])
        )
        return [found for found in trials if found is not None]
