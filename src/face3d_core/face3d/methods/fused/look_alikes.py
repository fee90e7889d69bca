"""Further caution against a stranger who really resembles someone.

The score tables know strangers who are alike by chance. A double is rarer, but the clearer the look
and the larger the gallery, the higher their score. Their face seldom has the same shape too, so a
shape that fits takes the caution back.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from face3d.face import Candidate
from face3d.frame import Array
from face3d.methods.fused import signature as part

# The largest galleries in which the tables have been tried: on colour alone, and on depth frames.
_TRIED = 200, 60
_GROWTH, _MOST = 2.4, 9.0  # for each log of a gallery's size beyond that, and in all
# In any gallery, for a face with depth that is seen from the front by the kind of picture that was
# enrolled. With a sharp network, people's own scores are then far higher.
_CLEAR, _FRONT = 5.0, np.cos(np.radians((45, 25)))
_PIXELS, _SHARES = (0.0055, 0.0072), (1.0, 0.3)  # a coarse look shows little of the resemblance
_SHAPE_FITS, _SHAPE_WORTH = 1.0, 3.0  # the score from which shape counts, and how much it then does
# Scores beyond the log of a gallery's size: a stranger's usual best, the least that shape could
# help to a name, and one that no double reaches, once the caution is added to it.
_CHANCE, _HOPEFUL, _ENOUGH = -3.0, 2.0, 7.0


class Fit(NamedTuple):
    candidate: Candidate
    signature: Array  # of their look that was matched


def cautious(
    fits: list[Fit], people: int, probe: Array, sharp: bool, by_shape: Callable[[str], float]
) -> list[Candidate]:
    """`by_shape` gives a person's score without the embedding. All lose alike, so leads stay."""
    found = [fit.candidate for fit in fits]
    if not fits:
        return found
    best, signature = max(fits, key=lambda fit: fit.candidate.score)
    chances, caution = math.log(people), _caution(probe, signature, people, sharp)
    over = best.score - max(chances + _CHANCE, 0)
    if not (caution and over > 0 and best.score < chances + _ENOUGH + caution):
        return found
    if probe[part.MEASURED] and "embedding" in best.cues and best.score > chances + _HOPEFUL:
        caution -= min(_SHAPE_WORTH * max(by_shape(best.name) - _SHAPE_FITS, 0), caution)
    if not caution:
        return found
    # It withholds a name, but never makes a likely face an unknown one.
    loss = max(over - caution, over / (1 + over)) - over
    return [replace(c, score=c.score + loss, cues=c.cues | {"look-alikes": loss}) for c in found]


def _caution(probe: Array, known: Array, people: int, sharp: bool) -> float:
    measured = bool(probe[part.MEASURED])
    caution = min(_GROWTH * math.log(max(people / _TRIED[measured], 1)), _MOST)
    embedded = probe[part.HAS_EMBEDDING] and known[part.HAS_EMBEDDING]
    if sharp and measured and embedded and probe[part.COLOUR] == known[part.COLOUR]:
        caution = max(caution, float(np.interp(probe[part.VIEWS][2], _FRONT, (0, _CLEAR))))
    return caution * float(np.interp(probe[part.PIXEL], _PIXELS, _SHARES))
