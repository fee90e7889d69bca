"""Rebuilds a face in 3D from photos, by fitting the morphable head to all of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from face3d.frame import Array, Sample, most_varied
from face3d.geometry.rigid import best_fit, invert, transform
from face3d.photos.sample import photo_sample
from face3d.photos.shapes import PhotoFace, Surface
from face3d.reconstruction.albedo import coloured
from face3d.reconstruction.basis import basis_of
from face3d.reconstruction.head_model import HeadModel, installed_head_model
from face3d.reconstruction.joint_fit import JointFit
from face3d.reconstruction.view import View
from face3d.registration.align import align
from face3d.registration.mean_face import refine

MOST_PHOTOS = 20
_LANDMARK_STEPS, _COARSE_STEPS = 6, 5
# Coarse to fine, in metres: how far off an outline may be, and the finest detail that is compared.
_STEPS = (
    *[(0.004, 0.003)] * 3,
    *[(0.0028, 0.002)] * 4,
    *[(0.002, 0.0013)] * 4,
    *[(0.0014, 0.0008)] * 4,
)


@dataclass(frozen=True, eq=False)
class Reconstruction:
    head: Array  # the model's vertices, with no expression, as the views' poses take them
    views: list[View]

    @cached_property
    def _to_face(self) -> Array:
        model = self.views[0].basis.model
        return best_fit(self.head[model.steady], model.neutral[model.steady])

    @cached_property
    def surface(self) -> Surface:
        surface = coloured(self.head, self.views)
        return replace(surface, vertices=transform(self._to_face, surface.vertices))

    @cached_property
    def samples(self) -> list[Sample]:
        """One for each photo, posed as a ToF frame of the same face would be."""
        samples = []
        for view in self.views:
            pose, vertices = (
                view.pose @ invert(self._to_face),
                transform(self._to_face, view.vertices),
            )
            frame = replace(view.frame, camera=view.lens)
            frame = photo_sample(frame, pose, vertices, view.basis.model.triangles).frame
            samples.append(Sample(frame, align(frame, refine(frame, pose).pose, rounds=3)))
        return samples


def reconstruct(
    faces: Sequence[PhotoFace], model: HeadModel | None = None, coarse: bool = False
) -> Reconstruction:
    """From one person's photos. Of more than MOST_PHOTOS, the most varied views are used.

    A `coarse` fit leaves out the fine detail, which takes most of the time and only a mesh shows.
    """
    views = np.array([Sample(face.frame, face.pose).view for face in faces])
    used = [faces[place] for place in sorted(most_varied(views, MOST_PHOTOS))]
    fit = JointFit(used, basis_of(model or installed_head_model()))
    for _ in range(_LANDMARK_STEPS):
        fit.improve()
    for reach, blur in _STEPS[: _COARSE_STEPS if coarse else None]:
        fit.improve(reach, blur)
    for view in fit.views:
        view.draw()
    return Reconstruction(fit.head, fit.views)
