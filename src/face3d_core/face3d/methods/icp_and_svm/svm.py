"""A linear support vector machine for a handful of people, trained at the moment it is asked."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from face3d.frame import Array
from face3d.jit import kernel

PENALTY = 100.0  # C; embeddings have length 1, so the margin is nearly hard
_SHARPNESS = 4.0  # log-odds at the margin. Too few samples are enrolled to fit Platt's own.


def confidences(classes: Sequence[Array], point: Array) -> Array:
    """How likely `point` is of each class (an NxD array), from one machine for each two."""
    odds_against = np.zeros(len(classes))
    for a, b in combinations(range(len(classes)), 2):
        log_odds = np.clip(_SHARPNESS * decision(classes[a], classes[b], point), -30, 30)
        odds_against[a] += np.exp(-log_odds)
        odds_against[b] += np.exp(log_odds)
    likely = 1.0 / (1.0 + odds_against)
    return np.asarray(likely / likely.sum())


def decision(positive: Array, negative: Array, point: Array) -> float:
    """The side of the boundary that `point` is on: 1 and -1 at the two margins."""
    samples = np.vstack([positive, negative]).astype(np.float64)
    labels = np.repeat([1.0, -1.0], [len(positive), len(negative)])
    coefficients, bias = _train(samples @ samples.T, labels)
    return float(coefficients @ (samples @ point) + bias)


@kernel
def _train(gram: Array, labels: Array) -> tuple[Array, float]:
    """Sequential minimal optimisation. Returns each sample's signed multiplier, and the bias."""
    signed, errors = np.zeros(len(labels)), labels.copy()
    high = low = 0.0
    for _ in range(2000):
        up, down, high, low = 0, 0, -1e30, 1e30
        for i in range(len(labels)):
            if signed[i] < max(labels[i], 0.0) * PENALTY and errors[i] > high:
                up, high = i, errors[i]
            if signed[i] > min(labels[i], 0.0) * PENALTY and errors[i] < low:
                down, low = i, errors[i]
        if high - low < 1e-3:
            break
        step = min(
            (high - low) / max(gram[up, up] + gram[down, down] - 2 * gram[up, down], 1e-12),
            max(labels[up], 0.0) * PENALTY - signed[up],
            signed[down] - min(labels[down], 0.0) * PENALTY,
        )
        signed[up] += step
        signed[down] -= step
        for i in range(len(labels)):
            errors[i] -= step * (gram[i, up] - gram[i, down])
    return signed, (high + low) / 2
