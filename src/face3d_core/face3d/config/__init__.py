"""Every setting, for commands and nodes alike."""

import os
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, field_validator

from face3d.config.behaviour import EngagementSettings, VisitorSettings
from face3d.config.decision import DecisionSettings
from face3d.config.embedding import EmbeddingSettings
from face3d.config.methods import Method
from face3d.config.photos import PhotoSettings
from face3d.config.sensor import SensorSettings
from face3d.config.settings import Settings
from face3d.config.thesis import ThesisSettings
from face3d.config.tracking import TrackingSettings

LIVE = ("decision", "visitors", "engagement")  # the groups that a running pipeline can change


def default_gallery() -> Path:
    return user_data_path("face3d") / "gallery.db"


class Config(Settings):
    method: Method = Field("fused", description="The recognition method.")
    gallery: Path = Field(default_factory=default_gallery, description="The gallery file.")
    sensor: SensorSettings = SensorSettings()
    decision: DecisionSettings = DecisionSettings()
    tracking: TrackingSettings = TrackingSettings()
    visitors: VisitorSettings = VisitorSettings()
    engagement: EngagementSettings = EngagementSettings()
    thesis: ThesisSettings = ThesisSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    photos: PhotoSettings = PhotoSettings()

    @field_validator("gallery")
    @classmethod
    def _expand_home(cls, path: Path) -> Path:
        return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for "~nobody")
