"""Which of a person's samples the theses' methods use."""

from collections.abc import Sequence

import numpy as np

from face3d.frame import Sample

_MOST = 15  # from each kind of camera


def chosen_places(samples: Sequence[Sample]) -> list[int]:
    """Places among `samples`: those of depth frames, then those of photos."""
    kinds = ([i for i, s in enumerate(samples) if s.is_photo == photo] for photo in (False, True))
    return [places[i] for places in kinds for i in spread_over(len(places), _MOST)]


def spread_over(count: int, most: int) -> list[int]:
    """At most `most` of `count` places, evenly, with the first and the last."""
    return [round(place) for place in np.linspace(0, count - 1, min(count, most))]
