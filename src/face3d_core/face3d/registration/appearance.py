"""What the descriptor network makes of one look at a face."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from face3d.frame import Array, Sample
from face3d.models.network import run_network
from face3d.registration.maps import SHADE, average, fold, network_input, project


@dataclass(frozen=True, eq=False)
class Appearance:
    maps: Array
    descriptor: Array  # a unit vector


# The tracker and the matcher both ask about the same samples.
_known: WeakKeyDictionary[Sample, Appearance] = WeakKeyDictionary()


def appearance(sample: Sample) -> Appearance:
    if sample not in _known:
        _known[sample] = describe(project(sample))
    return _known[sample]


def describe(maps: Array) -> Appearance:
    return Appearance(maps, run_network("descriptor", network_input(fold(maps))[None])[0])


def shape_descriptor(looks: Sequence[Appearance]) -> Array:
    """Of the looks' maps accumulated, as a camera without intensity would have given them."""
    maps = average(np.array([look.maps for look in looks]))
    maps[SHADE] = 0
    return describe(maps).descriptor


def unit(vector: Array) -> Array:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-12), np.float32)
