"""The thesis's best method: colored ICP against each person, and elimination model by model."""

from collections.abc import Mapping, Sequence

import numpy as np

from face3d.config.thesis import ThesisSettings
from face3d.face import Template
from face3d.frame import Array
from face3d.methods.icp_and_svm.registration_method import Look, RegistrationMethod, Trial, trial
from face3d.registration.cloud import SCALES, moved
from face3d.registration.icp import register
from face3d.registration.pairwise import Prepared


class ColoredIcp(RegistrationMethod):
    name = "colored_icp"

    def __init__(self, settings: ThesisSettings) -> None:
        super().__init__(settings, settings.geometric_weight)

    def store(self, models: Sequence[Prepared], poses: Sequence[Array]) -> Template:
        return {
            f"cloud_{model}_{scale}": moved(cloud, pose)
            for model, (face, pose) in enumerate(zip(models, poses, strict=True))
            for scale, cloud in zip(SCALES, face.levels, strict=True)
        }

    def search(self, probe: Look, templates: Mapping[str, Template]) -> dict[str, list[Trial]]:
        """Models move and the probe is the target, so that one face is prepared and not many."""
        trials: dict[str, list[Trial]] = {name: [] for name in templates}
        best = dict.fromkeys(templates, 0.0)
        poses = dict.fromkeys(templates, np.eye(4))
        remaining = list(templates)
        for model in range(self.settings.models):
            for name in remaining:
                if model >= len(templates[name]["samples"]):
                    continue
                levels = tuple(templates[name][f"cloud_{model}_{scale}"] for scale in SCALES)
                fit = register(levels, probe.target, self.geometric_weight, poses[name])
                if (found := trial(fit, templates[name], model, probe.conditions)) is not None:
                    trials[name].append(found)
                    if found.similarity > best[name]:
                        best[name], poses[name] = found.similarity, fit.pose
            # The last person left goes on too: a stranger is told by how good the best fit is.
            bar = self.settings.elimination * max(best.values(), default=0.0)
            remaining = [name for name in remaining if best[name] >= bar or not trials[name]]
        return trials
