"""What a camera publishes and how it is mounted, with a preset for each known driver."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from face3d.config.settings import Settings

# Topics are the ends of names, since every driver has a namespace that users change.
PRESETS: dict[str, dict[str, Any]] = {
    "face3d": {
        "depth_topic": "tof/depth/image_raw",
        "intensity_topic": "tof/intensity/image_raw",
        "info_topic": "tof/camera_info",
        "cloud_topic": "tof/points",
        "color_topic": "tof/image_color",
        "intensity_info_topic": "tof/intensity/camera_info",
        "color_info_topic": "tof/color/camera_info",
    },
    "pmd": {
        "depth_topic": "depth_image_0",
        "intensity_topic": "gray_image_0",
        "cloud_topic": "point_cloud_0",
    },
    "pico_flexx": {"depth_topic": "image_depth", "intensity_topic": "image_mono16"},
    "azure_kinect": {
        "depth_topic": "depth/image_raw",
        "intensity_topic": "ir/image_raw",
        "cloud_topic": "points2",
    },
    "orbbec": {
        "depth_topic": "depth/image_raw",
        "intensity_topic": "ir/image_raw",
        "cloud_topic": "depth/points",
    },
    "realsense": {
        "depth_topic": "depth/image_rect_raw",
        "intensity_topic": "infra1/image_rect_raw",
        "cloud_topic": "depth/color/points",
        "intensity": "despeckle",
    },
    "ifm3d": {"depth_topic": "distance", "intensity_topic": "amplitude", "radial": True},
    "arducam": {"cloud_topic": "point_cloud", "skip_repeats": True},
}
TOPIC_KEYS = tuple(PRESETS["face3d"])
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "um": 1e-6}
_LENGTH = re.compile(r"(\d{0,6}\.?\d{1,12})?\s*(m|cm|mm|um)")


class SensorSettings(Settings):
    preset: Literal[
        "auto",
        "none",
        "face3d",
        "pmd",
        "pico_flexx",
        "azure_kinect",
        "orbbec",
        "realsense",
        "ifm3d",
        "arducam",
    ] = Field("auto", description="The camera's ROS driver; auto goes by the topics' names.")
    input: Literal["auto", "images", "cloud", "color"] = Field(
        "auto",
        description="What to read. auto takes depth images, else a cloud; never color, "
        "which cannot tell a face from a picture of it.",
    )
    depth_topic: str = Field("", description="Depth image topic; empty finds it.")
    intensity_topic: str = Field("", description="Intensity image topic; empty finds it.")
    info_topic: str = Field("", description="CameraInfo topic; empty finds it.")
    cloud_topic: str = Field("", description="PointCloud2 topic; empty finds it.")
    color_topic: str = Field("", description="Colour image topic; empty finds it.")
    intensity_info_topic: str = Field("", description="The intensity's CameraInfo; empty finds it.")
    color_info_topic: str = Field("", description="The colour's CameraInfo; empty finds it.")
    unit: str = Field(
        "auto",
        description="Unit of depth: m, mm or a length such as 0.1mm. "
        "auto takes integers, and floats over 30, as mm.",
    )
    radial: bool = Field(False, description="Depth images hold range along the ray, not z.")
    rectified: bool = Field(False, description="Images are undistorted already.")
    roll: int = Field(
        0,
        ge=-270,
        le=270,
        multiple_of=90,
        description="Degrees clockwise by which the image must turn to be upright.",
    )
    axes: Literal["optical", "body"] = Field(
        "optical", description="A cloud's axes: optical has z forward, body x forward and z up."
    )
    intensity: Literal["auto", "plain", "despeckle", "ignore"] = Field(
        "auto", description="despeckle removes a projector's dots; ignore uses depth alone."
    )
    color: Literal["auto", "ignore"] = Field(
        "auto", description="auto reads the colour that a depth camera has; ignore leaves it."
    )
    max_skew: float = Field(
        0.05, ge=0.0, le=0.2, description="Seconds by which an image's stamp may miss the depth's."
    )
    skip_repeats: bool = Field(
        False, description="Drop a message that repeats the last one under a new stamp."
    )

    @field_validator("unit")
    @classmethod
    def _known_unit(cls, unit: str) -> str:
        unit = unit.strip().lower()
        if unit != "auto" and not 1e-6 <= (_metres(unit) or 0) <= 1:
            raise PydanticCustomError("unit", "should be auto, m, mm or a length such as 0.1mm")
        return unit

    @property
    def metres_per_unit(self) -> float | None:
        """None for auto."""
        return _metres(self.unit)

    @property
    def frame_topic(self) -> str:
        """The topic that has one message for each frame."""
        topics = {"cloud": self.cloud_topic, "color": self.color_topic}
        return topics.get(self.input, self.depth_topic)

    def with_preset(self) -> "SensorSettings":
        """The preset's values for what is left at its default, except for topics."""
        fields = type(self).model_fields
        update = {
            key: value
            for key, value in PRESETS.get(self.preset, {}).items()
            if key not in TOPIC_KEYS and getattr(self, key) == fields[key].default
        }
        return self.model_copy(update=update) if update else self


def _metres(unit: str) -> float | None:
    length = _LENGTH.fullmatch(unit)
    return float(length[1] or 1) * _METRES[length[2]] if length else None
