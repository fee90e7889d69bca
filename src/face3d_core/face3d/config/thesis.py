"""Settings of the two registration methods, `colored_icp` and `projection_25d`."""

from pydantic import Field

from face3d.config.settings import Settings


class ThesisSettings(Settings):
    """Scores are calibrated for the defaults. After a change, run `face3d calibrate`."""

    crop_radius: float = Field(
        0.09, ge=0.05, le=0.12, description="Metres round the nose tip that count as face."
    )
    adaptive_crop: bool = Field(True, description="Scale the crop with the size of the face.")
    normalise_scale: bool = Field(
        False, description="Bring faces to one size, as the thesis does. Size then tells nothing."
    )
    region_weights: bool = Field(
        True, description="Count nose and eyes for more than cheeks and mouth."
    )
    voxel_size: float = Field(
        0.003, ge=0.002, le=0.008, description="Metres between points at the finest scale."
    )
    geometric_weight: float = Field(
        0.968, ge=0.0, le=1.0, description="Colored ICP's weight of shape; the rest is intensity's."
    )
    models: int = Field(5, ge=1, le=15, description="Samples of a person that are matched.")
    elimination: float = Field(
        0.9, ge=0.0, le=1.0, description="Share of the best fit that keeps a person in the search."
    )
    shortlist: int = Field(
        32, ge=2, le=1000, description="Most people that one face is compared with in full."
    )
