"""What the tracker makes of one face in one frame."""

from dataclasses import dataclass

from face3d.frame import Array, Sample
from face3d.liveness import Relief
from face3d.photos.shapes import PhotoFace
from face3d.registration.mean_face import HEAD_CENTRE
from face3d.registration.rigid import transform


@dataclass(frozen=True, eq=False)
class Sighting:
    """A registered face in one frame."""

    sample: Sample
    shape: Array  # as in `Fit`
    coverage: float
    relief: Relief
    photo: PhotoFace | None = None  # in a colour frame

    @property
    def nameable(self) -> bool:
        """Colour alone cannot tell a face from a picture, so its names are given as unverified."""
        return self.relief.real or self.photo is not None

    @property
    def centre(self) -> Array:
        return transform(self.sample.pose, HEAD_CENTRE)
