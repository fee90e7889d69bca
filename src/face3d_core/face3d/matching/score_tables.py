"""Turns what a method measures into a log-likelihood ratio: a weighted sum of a few terms.

The scripts `training/calibrate_*.py` fit the weights.
"""

import json
import math
from functools import cache

from face3d import weights

Terms = dict[str, float]
OFFSET = "offset"
# These say how alike two faces are. All other terms say how hard it was to tell.
EVIDENCE = ("descriptor", "shape", "intensity", "embedding", "registration", "texture")


def weigh(file: str, table: str, terms: Terms) -> dict[str, float]:
    """The parts of the score, which is their sum."""
    factors = _tables(file)[table]
    parts = {name: factors[name] * terms[name] for name in EVIDENCE if name in terms}
    rest = sum(factors[name] * value for name, value in terms.items() if name not in parts)
    return parts | {"conditions": factors[OFFSET] + rest}


def log_within(value: float, low: float, high: float, unit: float) -> float:
    """Terms stop where the calibration's data does, so that nothing is judged by extrapolation."""
    return math.log(min(max(value, low), high) / unit)


@cache
def _tables(file: str) -> dict[str, dict[str, float]]:
    return dict(json.loads((weights.FOLDER / file).read_text(encoding="utf-8")))
