"""How faces are found in photos and colour cameras' pictures."""

from typing import Literal

from pydantic import Field

from face3d.config.settings import Settings


class PhotoSettings(Settings):
    detector: Literal["yunet", "haar"] = Field(
        "yunet", description="The face detector for photos and colour cameras."
    )
    enhance: Literal["none", "equalize", "clahe"] = Field(
        "none", description="Spread a picture's brightness first: as a whole, or tile by tile."
    )
    min_face: int = Field(
        40, ge=20, le=1000, description="Height in pixels of the smallest face to look for."
    )
    min_score: float = Field(
        0.7, ge=0.3, lt=1.0, description="Confidence of YuNet below which a find is no face."
    )
