"""The further caution that a large gallery needs.

The score tables know strangers who are alike by chance. Among thousands of people, a stranger also
meets someone who really resembles them, and a clearer look only makes that score higher. Such a
double's face seldom has the same shape too, so a shape that fits takes the caution back.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from face3d.face import Candidate
from face3d.frame import Array
from face3d.methods.fused import signature as part

# The largest galleries in which the tables have been tried: on colour alone, and on depth frames.
_TRIED = 200, 60
_GROWTH, _MOST = 2.4, 9.0  # for each log of a gallery's size beyond that, and in all
_PIXELS, _SHARES = (0.0055, 0.0072), (1.0, 0.3)  # a coarse look shows little of the resemblance
_SHAPE_FITS, _SHAPE_WORTH = 1.0, 3.0  # the score from which shape counts, and how much it then does
# Scores beyond the log of a gallery's size: a stranger's usual best, the least that shape could
# help to a name, and one that needs no help.
_CHANCE, _HOPEFUL, _ENOUGH = -3.0, 2.0, 7.0


def cautious(
    found: list[Candidate], people: int, probe: Array, by_shape: Callable[[Candidate], float]
) -> list[Candidate]:
    """`by_shape` gives a candidate's score without the embedding. All lose alike, so leads stay."""
    measured = bool(probe[part.MEASURED])
    caution = min(_GROWTH * math.log(max(people / _TRIED[measured], 1)), _MOST)
    caution *= float(np.interp(probe[part.PIXEL], _PIXELS, _SHARES))
    best = max(found, key=lambda candidate: candidate.score, default=None)
    if best is None or not caution or (over := best.score - math.log(people) - _CHANCE) <= 0:
        return found
    if measured and _HOPEFUL < over + _CHANCE < _ENOUGH + caution:
        caution -= min(_SHAPE_WORTH * max(by_shape(best) - _SHAPE_FITS, 0), caution)
    # It withholds a name, but never makes a likely face an unknown one.
    loss = max(over - caution, over / (1 + over)) - over
    return [replace(c, score=c.score + loss, cues=c.cues | {"look-alikes": loss}) for c in found]
