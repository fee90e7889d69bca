"""Who is remembered without a name, and who wants the robot."""

from pydantic import Field

from face3d.config.settings import Settings


class VisitorSettings(Settings):
    memory: float = Field(
        600.0,
        ge=0.0,
        le=86400.0,
        description="Seconds for which visitors and visits stay in memory; 0 keeps none.",
    )
    most: int = Field(50, ge=1, le=1000, description="Most visitors who are remembered.")
    recent: int = Field(50, ge=1, le=1000, description="Most visits that are remembered.")


class EngagementSettings(Settings):
    distance: float = Field(
        2.0, ge=0.2, le=10.0, description="Metres within which a face can become engaged."
    )
    angle: float = Field(
        30.0, ge=5.0, le=70.0, description="Degrees to either side that still face the camera."
    )
