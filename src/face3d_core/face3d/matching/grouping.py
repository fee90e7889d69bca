"""Sorts looks into faces."""

from collections.abc import Callable, Sequence

import numpy as np

from face3d.frame import Array, Sample

Groups = Sequence[Sequence[Sample]]


def merged(
    groups: Groups, agreement: Callable[[Sequence[Sample], Groups], Array], needed: float
) -> list[list[Sample]]:
    """Joins the two groups that agree best, for as long as any two reach `needed`.

    A group is judged as a whole. So a profile joins the front by way of the views between, and
    one chance likeness does not chain two people together.
    """
    left = {place: list(group) for place, group in enumerate(groups)}
    scores = np.full((len(groups), len(groups)), -np.inf)
    for place in range(1, len(groups)):
        scores[place, :place] = agreement(groups[place], groups[:place])
    while len(left) > 1 and scores.max() >= needed:
        gone, kept = sorted(map(int, np.unravel_index(scores.argmax(), scores.shape)))[::-1]
        left[kept] += left.pop(gone)
        scores[[gone, kept]] = scores[:, [gone, kept]] = -np.inf
        if rest := [place for place in left if place != kept]:
            scores[kept, rest] = agreement(left[kept], [left[place] for place in rest])
    return list(left.values())
