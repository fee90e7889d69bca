"""The topics on which our driver publishes a frame, and under which a bag of ours holds it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from face3d.config.sensor import PRESETS
from face3d.frame import Array, Frame
from face3d.io.ros import fields
from face3d.io.ros.topics import CLOUD, IMAGE, INFO
from face3d.io.ros.transforms import inverse


class Output(NamedTuple):
    role: str
    type: str
    content: Callable[[Frame], dict[str, Any] | None]

    @property
    def topic(self) -> str:
        return str(PRESETS["face3d"][f"{self.role}_topic"])

    def frame_id(self, frame: Frame, depth_frame: str) -> str:
        """A picture through another lens has a TF frame of its own."""
        kind = self.role.removesuffix("_info")
        moved = kind in ("color", "intensity") and picture_pose(frame) is not None
        return (
            picture_frame(depth_frame) if moved and fields.picture_of(frame, kind) else depth_frame
        )


# Depth comes after all that it needs, so that a reader seldom has to wait.
OUTPUTS = (
    Output("info", INFO, fields.info_fields),
    Output("intensity_info", INFO, partial(fields.picture_info_fields, kind="intensity")),
    Output("color_info", INFO, partial(fields.picture_info_fields, kind="color")),
    Output("intensity", IMAGE, fields.intensity_fields),
    Output("color", IMAGE, fields.colour_fields),
    Output("depth", IMAGE, fields.depth_fields),
    Output("cloud", CLOUD, fields.cloud_fields),
)


def picture_frame(depth_frame: str) -> str:
    return f"{depth_frame.removesuffix('_optical_frame')}_picture_optical_frame"


def picture_pose(frame: Frame) -> Array | None:
    """4x4 from the picture's optical frame to the depth's; None if the two are one."""
    if frame.picture is None or abs(frame.picture.from_depth - np.eye(4)).max() < 1e-9:
        return None
    return inverse(frame.picture.from_depth)
