"""How well two aligned faces agree, in shape and in intensity."""

import math
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel


@dataclass(frozen=True, eq=False)
class Agreement:
    """All are weighted. Without overlap, fitness and area are 0 and the errors infinite."""

    fitness: float  # the share of one face that has a counterpart on the other
    area: float  # of that part, in square metres
    geometric_error: float  # root mean square, in metres
    correlation: float | None  # of their intensities, -1 to 1; None unless both faces have them


def agree(offsets: Array, shades: Array, weights: Array, area_each: float) -> Agreement:
    """Sum up N places: the gap between the faces (NaN for none), their 2xN intensities, weights."""
    total, matched, gap, a, b, aa, bb, ab = _sums(offsets, shades, weights)
    if matched <= 0:
        return Agreement(0.0, 0.0, math.inf, None)
    shape = matched / total, matched * area_each, math.sqrt(gap / matched)
    spread_a, spread_b = aa - a * a / matched, bb - b * b / matched
    if spread_a <= 1e-6 * aa or spread_b <= 1e-6 * bb:
        return Agreement(*shape, None)
    return Agreement(*shape, (ab - a * b / matched) / math.sqrt(spread_a * spread_b))


@kernel
def _sums(offsets: Array, shades: Array, weights: Array) -> tuple[float, ...]:
    total = matched = gap = sa = sb = aa = bb = ab = 0.0
    for i in range(len(offsets)):
        total += weights[i]
        if not np.isnan(offsets[i]):
            w, a, b = np.float64(weights[i]), shades[0, i], shades[1, i]
            matched, gap, sa, sb = matched + w, gap + w * offsets[i] ** 2, sa + w * a, sb + w * b
            aa, bb, ab = aa + w * a * a, bb + w * b * b, ab + w * a * b
    return total, matched, gap, sa, sb, aa, bb, ab
