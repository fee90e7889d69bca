"""Scores a face against signatures that are held in memory, and belong to no gallery."""

import math
from collections.abc import Sequence

import numpy as np

from face3d.frame import Array, Sample
from face3d.methods.fused import signature as part
from face3d.methods.fused.matcher import Fused, registered

_SHORTLIST = 8


def scores(
    method: Fused, probe: tuple[Array, Sample], held: Sequence[tuple[Array, Sample]], owners: Array
) -> Array:
    """One for each of `held`; -inf outside the shortlist.

    Each face is a signature and one of its looks. Those with equal `owners` are one person's.
    """
    (signature, look), faces = probe, np.array([each for each, _ in held])
    cue = part.EMBEDDING if signature[part.HAS_EMBEDDING] else part.SHAPE
    best = np.argsort(-(faces[:, cue] @ signature[cue]), kind="stable")[:_SHORTLIST]
    others = (owners[best, None] != owners).astype(np.float32) @ faces
    cues = method.weigh(
        signature, faces[best], others, lambda row: registered(look, held[best[row]][1])
    )
    found = np.full(len(held), -math.inf)
    found[best] = [sum(each.values()) if each else -math.inf for each in cues]
    return found
