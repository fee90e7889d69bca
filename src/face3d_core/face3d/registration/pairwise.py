"""Registers one sample to another by colored ICP."""

from dataclasses import dataclass
from functools import cached_property

from face3d.config.thesis import ThesisSettings
from face3d.frame import Array, Sample
from face3d.geometry.rigid import transform
from face3d.registration.cloud import pyramid
from face3d.registration.icp import Registration, register
from face3d.registration.preprocess import preprocess
from face3d.registration.target import Target, make_target

_DEFAULTS = ThesisSettings()


class Prepared:
    """A sample that is ready to be registered, any number of times and in either role."""

    def __init__(self, sample: Sample, settings: ThesisSettings = _DEFAULTS) -> None:
        self.settings = settings
        self.scan = preprocess(sample, settings)
        self.levels = pyramid(self.scan.cloud, settings.voxel_size)

    @cached_property
    def target(self) -> Target:
        return make_target(self.levels, self.settings.voxel_size)


@dataclass(frozen=True, eq=False)
class RegisteredPair:
    fit: Registration  # its pose is between the two scans; its residuals are those of `source`
    source: Array  # Nx3, registered, in the target's face coordinates
    target: Array  # Mx3


def register_samples(source: Prepared, target: Prepared) -> RegisteredPair:
    fit = register(source.levels, target.target, target.settings.geometric_weight)
    to_face = target.scan.to_face
    return RegisteredPair(
        fit,
        transform(to_face @ fit.pose, source.levels[-1][:, :3]),
        transform(to_face, target.levels[-1][:, :3]),
    )
