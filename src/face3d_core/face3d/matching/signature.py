"""One vector that sums up some looks at a face, for the `fused` method.

Its parts are laid out so that the sum over a gallery holds what is needed to tell how unusual a
likeness is there, at a cost that does not grow with the gallery.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from face3d import weights
from face3d.frame import Array, Sample
from face3d.matching.appearance import appearance, shape_descriptor, unit
from face3d.matching.embedder import Embedder
from face3d.matching.portrait import portrait
from face3d.registration.maps import SHADE
from face3d.registration.rigid import turn

# The descriptor with intensity, that of shape alone, and the whitened embedding; 0 where missing.
DESCRIPTOR, SHAPE, EMBEDDING = slice(0, 128), slice(128, 256), slice(256, 384)
# 1 for each part that is there, and the embedding's squared length.
HAS_DESCRIPTOR, HAS_SHAPE, HAS_EMBEDDING, SQUARE = range(384, 388)

# Yaw and pitch from which an enrolled face is drawn: those of the portraits that will come.
_ENROLLED_VIEWS = ((0, 0), (0, 0), (30, 0), (-30, 0), (0, 14), (0, -14))


def probe_signature(looks: Sequence[Sample], embedder: Embedder | None) -> Array:
    pair = looks[-1], looks[len(looks) // 2]
    chips = [portrait(look, appearance(look).maps, embedder) for look in pair] if embedder else []
    return _signature(looks, chips, embedder)


def enrolled_signature(samples: Sequence[Sample], embedder: Embedder | None) -> Array:
    """Each view is drawn twice, from the samples that are nearest to it and not yet much used."""
    lit, chips = _lit(samples), []
    uses = np.zeros(len(lit))
    if embedder is not None and lit:
        views = np.array([sample.view for sample in lit])
        for angles in _ENROLLED_VIEWS:
            for _ in range(2):
                best = int((views @ turn(*angles)[2] - 0.05 * uses).argmax())
                uses[best] += 1
                chips.append(portrait(lit[best], appearance(lit[best]).maps, embedder, angles))
    return _signature(samples, chips, embedder)


def _signature(
    samples: Sequence[Sample], chips: list[Array | None], embedder: Embedder | None
) -> Array:
    vector = np.zeros(SQUARE + 1, np.float32)
    vector[SHAPE], vector[HAS_SHAPE] = shape_descriptor([appearance(s) for s in samples]), 1
    if lit := _lit(samples):
        vector[DESCRIPTOR] = unit(np.sum([appearance(s).descriptor for s in lit], axis=0))
        vector[HAS_DESCRIPTOR] = 1
    # The network's errors differ between a chip and its mirror image, so every other one is turned.
    drawn = [chip[:, :: (-1) ** i] for i, chip in enumerate(chips) if chip is not None]
    if embedder is not None and drawn:
        mean, matrix = _whitening()
        embedding = np.mean([unit(row) for row in embedder(np.array(drawn))], axis=0)
        vector[EMBEDDING], vector[HAS_EMBEDDING] = (embedding - mean) @ matrix, 1
        vector[SQUARE] = vector[EMBEDDING] @ vector[EMBEDDING]
    return vector


def _lit(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if appearance(sample).maps[SHADE].any()]


@cache
def _whitening() -> tuple[Array, Array]:
    """Shrinks the directions in which one person's embedding moves with pose, mood and noise."""
    with np.load(weights.FOLDER / "whitening.npz") as file:
        return file["mean"], file["matrix"]
