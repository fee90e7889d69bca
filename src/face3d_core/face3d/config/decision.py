"""What a name needs."""

import math

from pydantic import Field

from face3d.config.settings import Settings


class DecisionSettings(Settings):
    threshold: float = Field(
        2.5,
        ge=-20.0,
        le=100.0,
        description="Log-likelihood ratio that a name needs with one person enrolled.",
    )
    margin: float = Field(
        3.0, ge=0.0, le=100.0, description="Lead that a name needs over the next candidate."
    )

    def needed(self, people: int) -> float:
        """The threshold for a gallery: each further person is one more chance of a wrong name."""
        return self.threshold + math.log(max(people, 1))
