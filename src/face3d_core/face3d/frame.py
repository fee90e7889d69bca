"""What flows into the pipeline: upright pinhole frames, in metres."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[int, int, int, int]  # x, y, width, height in pixels


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics. Pixel centres lie at whole coordinates."""

    fx: float
    fy: float
    cx: float
    cy: float
    guessed: bool = False  # a photo did not say what its focal length was

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """The form that kernels take."""
        return float(self.fx), float(self.fy), float(self.cx), float(self.cy)

    def project(self, points: Array) -> Array:
        """Pixel coordinates (..., 2) of points (..., 3) in the optical frame."""
        return np.asarray(
            points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        )

    def unproject(self, u: Array, v: Array, z: Array) -> Array:
        """Points (..., 3) seen at pixels `u`, `v` with depth `z`."""
        return np.stack([(u - self.cx) / self.fx * z, (v - self.cy) / self.fy * z, z], axis=-1)


@dataclass(frozen=True, eq=False)
class Picture:
    """An image taken beside the depth, at its own resolution, undistorted and upright."""

    pixels: Array  # HxWx3 uint8 sRGB, or HxW float32 infrared
    camera: Camera
    # 4x4: takes points in the frame's axes to the picture's optical frame.
    from_depth: Array = field(default_factory=lambda: np.eye(4))


@dataclass(frozen=True, eq=False)
class Frame:
    """One capture. `face3d.io` has removed distortion, radial range and the mount's roll."""

    depth: Array  # HxW float32, C-contiguous, metres along z, 0 where there is none
    intensity: Array | None  # HxW float32, C-contiguous, finite, any scale
    camera: Camera
    stamp: float = 0.0  # seconds
    label: str = ""  # the file's stem, or the index in a bag
    # Rotates this frame's axes into the sensor's optical frame, for a camera on its side.
    to_sensor: Array = field(default_factory=lambda: np.eye(3))
    # HxWx3 uint8 sRGB, from a photo or a colour camera alone. Such a frame has measured no depth.
    colour: Array | None = None
    shrunk: float = 1.0  # how many times larger a photo is in its file
    picture: Picture | None = None  # beside measured depth; a crop keeps all of it

    @classmethod
    def of_colour(
        cls, colour: Array, camera: Camera, stamp: float = 0.0, label: str = ""
    ) -> "Frame":
        return cls(
            np.zeros(colour.shape[:2], np.float32), None, camera, stamp, label, colour=colour
        )

    def points(self) -> Array:
        """The organised cloud, HxWx3 float32. Pixels with no depth lie at the origin."""
        grid: Array = np.indices(self.depth.shape, dtype=np.float32)
        return self.camera.unproject(grid[1], grid[0], self.depth).astype(np.float32)

    def crop(self, box: Box) -> "Frame":
        """A copy of the part of `box` that lies in the image, with its own intrinsics."""
        x, y, width, height = box
        left, top = max(x, 0), max(y, 0)
        window = np.s_[top : max(y + height, top), left : max(x + width, left)]
        return replace(
            self,
            depth=self.depth[window].copy(),
            intensity=None if self.intensity is None else self.intensity[window].copy(),
            colour=None if self.colour is None else self.colour[window].copy(),
            camera=replace(self.camera, cx=self.camera.cx - left, cy=self.camera.cy - top),
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """One look at one face: the raw pixels round the head, and where the face is in them.

    `pose` (4x4 float64) takes face coordinates to the frame's. Their origin is the mean face's
    nose tip, with x to the person's left, y up and z out of the face.

    A colour frame's sample has no depth. A stored photo has a model's: see `photos.sample`.
    """

    frame: Frame
    pose: Array

    @property
    def is_photo(self) -> bool:
        return self.frame.colour is not None

    @property
    def pixel_size(self) -> float:
        """Metres that a pixel covers on the face."""
        return float(self.pose[2, 3] / self.frame.camera.fx)

    @property
    def view(self) -> Array:
        """The unit vector towards the camera, in face coordinates."""
        return np.asarray(-self.pose[:3, 3] @ self.pose[:3, :3] / np.linalg.norm(self.pose[:3, 3]))


def by_kind(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The measured samples, and the photos."""
    return [s for s in samples if not s.is_photo], [s for s in samples if s.is_photo]


def frontmost(samples: Sequence[Sample]) -> Sample:
    return max(samples, key=lambda sample: sample.view[2])


def most_varied(views: Array, most: int) -> list[int]:
    """Places in `views`: the frontmost, then each time the one that is least like those before."""
    chosen = [int(views[:, 2].argmax())]
    while len(chosen) < min(len(views), most):
        likeness = (views @ views[chosen].T).max(axis=1)
        likeness[chosen] = np.inf
        chosen.append(int(likeness.argmin()))
    return chosen
