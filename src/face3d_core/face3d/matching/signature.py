"""One vector that sums up some looks at a face, for the `fused` method.

Its parts are laid out so that the sum over a gallery holds what is needed to tell how unusual a
likeness is there, at a cost that does not grow with the gallery.
"""

from collections import Counter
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
_Sitting = tuple[Sample, tuple[float, float] | None]  # for one portrait: a look, and its angles


def probe_signature(looks: Sequence[Sample], embedder: Embedder | None) -> Array:
    return _signature(looks, [(looks[-1], None), (looks[len(looks) // 2], None)], embedder)


def enrolled_signature(samples: Sequence[Sample], embedder: Embedder | None) -> Array:
    """Each view is drawn twice, from the samples that are nearest to it and not yet much used."""
    sittings: list[_Sitting] = []
    if lit := _lit(samples):
        views, uses = np.array([sample.view for sample in lit]), np.zeros(len(lit))
        for angles in _ENROLLED_VIEWS:
            for _ in range(2):
                best = int((views @ turn(*angles)[2] - 0.05 * uses).argmax())
                uses[best] += 1
                sittings.append((lit[best], angles))
    return _signature(samples, sittings, embedder)


def _signature(
    samples: Sequence[Sample], sittings: list[_Sitting], embedder: Embedder | None
) -> Array:
    vector = np.zeros(SQUARE + 1, np.float32)
    vector[SHAPE], vector[HAS_SHAPE] = shape_descriptor([appearance(s) for s in samples]), 1
    if lit := _lit(samples):
        vector[DESCRIPTOR] = unit(np.sum([appearance(s).descriptor for s in lit], axis=0))
        vector[HAS_DESCRIPTOR] = 1
    if embedder is not None and (embedding := _mean_embedding(sittings, embedder)) is not None:
        mean, matrix = _whitening()
        vector[EMBEDDING], vector[HAS_EMBEDDING] = (embedding - mean) @ matrix, 1
        vector[SQUARE] = vector[EMBEDDING] @ vector[EMBEDDING]
    return vector


def _mean_embedding(sittings: list[_Sitting], embedder: Embedder) -> Array | None:
    """None if no portrait can be drawn. What repeats is drawn and embedded once."""
    chips = {
        (sample, angles): chip
        for sample, angles in dict.fromkeys(sittings)
        if (chip := portrait(sample, appearance(sample).maps, embedder, angles)) is not None
    }
    # The network's errors differ between a chip and its mirror image, so every other one is turned.
    counts = Counter((each, (-1) ** i) for i, each in enumerate(sittings) if each in chips)
    if not counts:
        return None
    rows = embedder(np.array([chips[each][:, ::side] for each, side in counts]))
    return np.asarray(np.average([*map(unit, rows)], axis=0, weights=[*counts.values()]))


def _lit(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if appearance(sample).maps[SHADE].any()]


@cache
def _whitening() -> tuple[Array, Array]:
    """Shrinks the directions in which one person's embedding moves with pose, mood and noise."""
    with np.load(weights.FOLDER / "whitening.npz") as file:
        return file["mean"], file["matrix"]
