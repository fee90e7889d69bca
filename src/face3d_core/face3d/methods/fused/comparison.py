"""What `fused` measures between one face and several others, before any of it is judged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.methods.fused import signature as part
from face3d.registration.agreement import Agreement

CUES = ("embedding", "descriptor", "shape", "registration", "intensity")
CONDITIONS = (
    *("always", "both infrared", "both colour", "angle", "both turned", "one turned"),
    *("coarse", "poor", "both poor", "both odd", "weak", "both weak"),
)
PAIRINGS = ("infrared", "infrared and colour", "colour", "no embedding", "depth alone")
_VECTORS = (
    (part.EMBEDDING, part.HAS_EMBEDDING),
    (part.DESCRIPTOR, part.HAS_DESCRIPTOR),
    (part.SHAPE, part.HAS_SHAPE),
)


@dataclass(frozen=True)
class Comparison:
    """One row for each pair of faces."""

    likeness: Array  # by cue; NaN for one that was not measured
    conditions: Array  # as in CONDITIONS
    crowd: Array  # by cue, the two faces' mean cosine with the rest of the gallery
    company: Array  # by cue, how many that rest is

    @property
    def first_cue(self) -> Array:
        return np.asarray(np.isnan(self.likeness).argmin(axis=1))

    @property
    def pairing(self) -> Array:
        """Places in PAIRINGS."""
        infrared, colour = self.conditions[:, 1:3].T
        by_embedding = (1 + colour - infrared).astype(int)
        return np.where(self.first_cue > 0, 2 + self.first_cue, by_embedding)


def compare(
    probe: Array, faces: Array, others: Array, register: Callable[[int], Agreement]
) -> Comparison:
    """Signatures, of which `others` holds for each of `faces` the sum of everyone else's.

    `register` aligns the probe with one of `faces`. That is worth its time only where the two do
    not both have an embedding.
    """
    likeness = np.full((len(faces), len(CUES)), np.nan)
    crowd, company = np.zeros((2, *likeness.shape))
    for cue, (place, has) in enumerate(_VECTORS):
        cosines = faces[:, place] @ probe[place]
        values = -np.log(1.02 - cosines) if cue else np.arctanh(0.98 * cosines)
        likeness[:, cue] = np.where(faces[:, has] * probe[has] > 0, values, np.nan)
        company[:, cue] = others[:, has].round()
        total = np.sum((faces[:, place] + probe[place]) * others[:, place], axis=1)
        crowd[:, cue] = total / 2 / np.maximum(company[:, cue], 1)
    likeness[~np.isnan(likeness[:, 0]), 1:] = np.nan  # on real faces they add nothing to it
    for row in np.flatnonzero(~np.isnan(likeness[:, 2])).tolist():
        fit = register(row)
        likeness[row, 3] = -np.log(np.clip(fit.geometric_error, 0.0005, 0.006) / 0.002)
        if not np.isnan(likeness[row, 1]):
            likeness[row, 4] = np.arctanh(np.clip(fit.correlation or 0.0, -0.5, 0.98))
    return Comparison(likeness, _conditions(probe, faces), crowd, company)


def _conditions(probe: Array, faces: Array) -> Array:
    """Each stops where the fit's data does, so that nothing is judged by extrapolation."""
    view, views = probe[part.VIEWS][:3], faces[:, part.VIEWS].reshape(len(faces), -1, 3)
    turns = np.clip(1 - view[2], 0, 1), np.clip(1 - views[:, :, 2].mean(axis=1), 0, 1)
    colour = probe[part.COLOUR], faces[:, part.COLOUR]
    poor = [np.minimum(each[..., part.POORNESS], 1.5) for each in (probe, faces)]
    weak = [np.clip(4 * (1 - each[..., part.STRENGTH]), 0, 2) for each in (probe, faces)]
    pixel = np.maximum(probe[part.PIXEL], faces[:, part.PIXEL])
    columns = (
        1.0,
        (1 - colour[0]) * (1 - colour[1]),
        colour[0] * colour[1],
        np.sqrt(np.clip(1 - (views @ view).max(axis=1), 0, 1)),
        np.minimum(*turns),
        np.maximum(*turns),
        np.log(np.clip(pixel / 0.003, 1, 2.5)),
        poor[0] + poor[1],
        np.minimum(*poor),
        np.sqrt(np.maximum(probe[part.SIZE] * faces[:, part.SIZE], 0)) / 0.2,
        weak[0] + weak[1],
        np.minimum(*weak),
    )
    return np.column_stack(np.broadcast_arrays(*columns))
