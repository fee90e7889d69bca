"""The points that the point networks take.

A face is registered to the mean face before it gets here, so each point is given as an offset from
a fixed place on that. Sampling and neighbourhoods then never change, and are worked out only once.
"""

import numpy as np

from face3d.frame import Array
from face3d.registration.cylinder import COLUMNS
from face3d.registration.maps import MEAN_POINTS, WEIGHT

# Every other cell of the folded maps, about 5 mm apart: forehead to chin, and nose to jaw's edge.
_ROWS, _COLUMNS = range(8, 72, 2), range(1, 45, 2)
PLACES: Array = MEAN_POINTS[:, COLUMNS // 2 :][_ROWS][:, _COLUMNS].reshape(-1, 3)
FEATURES = 7


def points_of(folded: Array) -> Array:
    """Batch x PLACES x FEATURES, from a batch of folded maps in the networks' units.

    A point has its offset and intensity, the slope of each down and across (for the offset, that is
    its normal), and how squarely it was seen. One that was not seen is all zeros.
    """
    above, level, below = (folded[..., _shifted(_ROWS, by), :] for by in (-1, 0, 1))
    value, across = _smooth_and_slope((above + 2 * level + below)[:, :WEIGHT] / 4)
    down, _ = _smooth_and_slope((below - above)[:, :WEIGHT])
    least = np.minimum(np.minimum(above, below), level)[:, WEIGHT:]
    weight = np.minimum.reduce([least[..., _shifted(_COLUMNS, by)] for by in (-1, 0, 1)])
    features = np.concatenate([value, down, across, weight], axis=1) * (weight > 0)
    return np.ascontiguousarray(features.reshape(len(folded), FEATURES, -1).transpose(0, 2, 1))


def _smooth_and_slope(rows: Array) -> tuple[Array, Array]:
    left, middle, right = (rows[..., _shifted(_COLUMNS, by)] for by in (-1, 0, 1))
    return (left + 2 * middle + right) / 4, right - left


def _shifted(cells: range, by: int) -> slice:
    return slice(cells.start + by, cells.stop + by, cells.step)
