"""Decides through which lens an image message looks at the depth's scene, or that none is known."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.io.optics.lens import Lens
from face3d.io.optics.pictures import Mount
from face3d.io.ros import packings
from face3d.io.ros.messages import lens_of
from face3d.io.ros.topic_names import is_right_imager, on_colour_lens
from face3d.io.ros.transforms import StaticTransforms

_SAME_PLACE = 0.0015  # metres, and radians
_FARTHEST = 0.5  # metres between two lenses of one camera


@dataclass(frozen=True, eq=False)
class Stream:
    """One topic's message, with what is known of its optics."""

    topic: str
    message: Any
    info: Any
    rectified: bool

    @property
    def frame_id(self) -> str:
        return str(self.message.header.frame_id)

    @property
    def on_colour_lens(self) -> bool:
        return on_colour_lens(self.topic) or on_colour_lens(self.frame_id)

    @property
    def is_right(self) -> bool:
        return is_right_imager(self.topic) or is_right_imager(self.frame_id)

    def to_rectified(self) -> Array:
        """4x4 from its optical frame to the axes of its pixels, which a stereo pair turns."""
        pose = np.eye(4)
        if self.rectified and self.info is not None:
            turn = np.reshape(self.info.r, (3, 3))
            if abs(turn - pose[:3, :3]).max() < 0.3 and abs(np.linalg.det(turn) - 1) < 0.01:
                pose[:3, :3] = turn
        return pose


def mount_of(
    image: Stream, depth: Stream, depth_lens: Lens | None, links: StaticTransforms, colour: bool
) -> Mount:
    """Raises with what is missing, since a picture that does not fit is worse than none."""
    size = packings.size_of(image.message)
    own, borrowed = _own_lens(image, size), depth_lens and depth_lens.resized(*size)
    pose = links.between(depth.frame_id, image.frame_id)
    if pose is None:
        same = bool(own and borrowed and own.resembles(borrowed))
        if colour:
            shared = same or depth.on_colour_lens
        else:
            shared = (same or not own) and (image.on_colour_lens or not depth.on_colour_lens)
        if not shared:
            raise Face3dError(
                f"has a lens of its own, and no /tf_static links its frame {image.frame_id!r} "
                f"to the depth's {depth.frame_id!r}; publish or record /tf_static"
            )
        pose = np.eye(4)
    elif not np.linalg.norm(pose[:3, 3]) < _FARTHEST:
        raise Face3dError(f"is another camera's: /tf_static puts it over {_FARTHEST} m away")
    if own:
        pose = image.to_rectified() @ pose @ depth.to_rectified().T
        pose[0, 3] += _baseline(image) if image.frame_id == depth.frame_id else 0.0
    if image.is_right != depth.is_right and _is_still(pose):
        raise Face3dError(
            "is the stereo pair's other image, and no /tf_static says where that lies"
        )
    lens = own or (borrowed if _is_still(pose) else None)
    if lens is None:
        raise Face3dError(f"is {size[0]}x{size[1]}, and has no CameraInfo that fits it")
    return Mount(lens, pose)


def shares_pixels(mount: Mount, depth_lens: Lens) -> bool:
    same_size = (mount.lens.width, mount.lens.height) == (depth_lens.width, depth_lens.height)
    return same_size and _is_still(mount.from_sensor) and mount.lens.resembles(depth_lens)


def _is_still(pose: Array) -> bool:
    return bool(abs(pose - np.eye(4)).max() < _SAME_PLACE)


def _own_lens(image: Stream, size: tuple[int, int]) -> Lens | None:
    with suppress(Face3dError):  # many drivers calibrate their depth alone, and publish zeros
        return lens_of(image.info, image.rectified).resized(*size) if image.info else None
    return None


def _baseline(image: Stream) -> float:
    """A stereo pair's right image keeps the left one's frame, and has its offset in P."""
    focal, shift = float(image.info.p[0]), float(image.info.p[3])
    return shift / focal if abs(shift) < _FARTHEST * focal < np.inf else 0.0
