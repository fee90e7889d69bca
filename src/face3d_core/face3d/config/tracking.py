"""How faces are found and followed."""

from pydantic import Field

from face3d.config.settings import Settings


class TrackingSettings(Settings):
    max_faces: int = Field(8, ge=1, le=32, description="Most faces followed at once.")
    search_period: float = Field(
        0.2, ge=0.0, le=5.0, description="Seconds between searches for new faces."
    )
    check_period: float = Field(
        0.5,
        ge=0.0,
        le=10.0,
        description="Seconds between the first checks of a face; later ones thin out.",
    )
    max_gap: float = Field(
        0.5, gt=0.0, le=5.0, description="Seconds that a face may go unseen and keep its track."
    )
