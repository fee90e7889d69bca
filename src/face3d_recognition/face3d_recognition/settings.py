"""The recogniser's own parameters. Those of the library are in `face3d.config`."""

from pydantic import Field

from face3d.config.settings import Settings

CHANGEABLE = ("absence", "view_rate", "picture_rate")


class RecognizerSettings(Settings):
    stills: bool = Field(False, description="Judge each frame alone, with no tracking.")
    read_only: bool = Field(False, description="Never change the gallery.")
    refresh: bool = Field(False, description="Update people from confident, verified tracks.")
    unverified: bool = Field(
        False, description="With input color: let its faces raise events, be humans and enrol."
    )
    absence: float = Field(
        3.0, ge=0.1, le=3600.0, description="Seconds unrecognized after which a person has left."
    )
    target_frame: str = Field(
        "", description="A TF frame for poses and velocities; by default the camera's own."
    )
    tf: bool = Field(True, description="Publish each face's pose on /tf.")
    humans: bool = Field(True, description="Publish REP 155's topics, if hri_msgs is installed.")
    view_rate: float = Field(
        2.0, ge=0.1, le=60.0, description="Most messages a second on each topic for RViz."
    )
    picture_rate: float = Field(
        10.0, ge=0.1, le=60.0, description="Most pictures a second on face3d/annotated/compressed."
    )
