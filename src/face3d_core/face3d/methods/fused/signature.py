"""One vector that sums up some looks at a face, for the `fused` method.

Its parts are laid out so that the sum over a gallery holds what is needed to tell how usual a
likeness is there, at a cost that does not grow with the gallery.
"""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from face3d.frame import Array, Sample, frontmost, most_varied
from face3d.matching.embedder import Embedder
from face3d.matching.pictured import clearest
from face3d.matching.quality import poorness
from face3d.methods.fused.portrait import portrait
from face3d.registration.appearance import appearance, shape_descriptor, unit
from face3d.registration.maps import SHADE
from face3d.registration.size import face_size

# Whether the looks have measured depth, and whether their picture is in colour. Then means: the raw
# embedding's length, their flaws' severity, their pixels' size, and the log of the face's size.
MEASURED, COLOUR, STRENGTH, POORNESS, PIXEL, SIZE = range(6)
# 1 for each of the parts below that is there.
HAS_EMBEDDING, HAS_DESCRIPTOR, HAS_SHAPE = range(6, 9)
_MOST_VIEWS = 8
VIEWS = slice(9, 9 + 3 * _MOST_VIEWS)  # each as if the head were turned to the same side
# The descriptor with intensity, that of shape alone, and the embedding; 0 where missing.
DESCRIPTOR = slice(VIEWS.stop, VIEWS.stop + 128)
SHAPE = slice(DESCRIPTOR.stop, DESCRIPTOR.stop + 128)
EMBEDDING = slice(SHAPE.stop, None)
FEW = 4  # looks, up to which each is embedded as its mirror image too


class Signer:
    """Makes signatures with one network, or with none. It embeds no look twice."""

    def __init__(self, embedder: Embedder | None) -> None:
        self.embedder = embedder
        self.width = SHAPE.stop + (embedder.dimensions if embedder else 0)
        self._embedded: WeakKeyDictionary[Sample, dict[int, Array]] = WeakKeyDictionary()

    def __call__(self, samples: Sequence[Sample], quick: bool = False, shape: bool = True) -> Array:
        """Of looks that are all photos, or all measured.

        `quick` spares the mirror images. Without `shape`, depth is described only if there is no
        embedding, which is enough to compare it with faces that all have one.
        """
        vector = np.zeros(self.width, np.float32)
        pictures = [clearest(sample) for sample in samples]
        vector[COLOUR] = round(np.mean([picture.is_photo for picture in pictures]))
        vector[POORNESS] = np.mean([poorness(picture) for picture in pictures])
        vector[PIXEL] = np.mean([picture.pixel_size for picture in pictures])
        views = np.array([sample.view for sample in samples])
        views[:, 0] = np.abs(views[:, 0])  # every cue treats a face and its mirror image alike
        varied = most_varied(views, _MOST_VIEWS)
        vector[VIEWS] = views[varied + varied[:1] * (_MOST_VIEWS - len(varied))].ravel()
        # The network's errors differ between a chip and its mirror image.
        sides = (1, -1) if len(samples) <= FEW and not quick else (1,)
        if rows := [row for picture in pictures for row in self._embed(picture, sides)]:
            # An embedding is longer the clearer its face is, so a plain mean leans on those.
            vector[STRENGTH] = np.linalg.norm(rows, axis=1).mean()
            vector[EMBEDDING], vector[HAS_EMBEDDING] = np.mean(rows, axis=0) / vector[STRENGTH], 1
        if not samples[0].is_photo:
            vector[MEASURED], vector[SIZE] = 1, math.log(face_size(frontmost(samples)))
            if shape or not rows:
                _describe_depth(samples, vector)
        return vector

    def _embed(self, sample: Sample, sides: Sequence[int]) -> list[Array]:
        known = self._embedded.setdefault(sample, {})
        if missing := [side for side in sides if side not in known]:
            if self.embedder is None or (chip := portrait(sample, self.embedder)) is None:
                return []
            rows = self.embedder(np.array([chip[:, ::side] for side in missing]))
            known.update(zip(missing, rows, strict=True))
        return [known[side] for side in sides]


def _describe_depth(samples: Sequence[Sample], vector: Array) -> None:
    looks = [appearance(sample) for sample in samples]
    vector[SHAPE], vector[HAS_SHAPE] = shape_descriptor(looks), 1
    if lit := [look.descriptor for look in looks if look.maps[SHADE].any()]:
        vector[DESCRIPTOR], vector[HAS_DESCRIPTOR] = unit(np.sum(lit, axis=0)), 1
