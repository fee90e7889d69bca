"""What the descriptor network makes of one look at a face."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from face3d.frame import Array, Sample
from face3d.network import run_network
from face3d.registration.maps import SHADE, fold, network_input, project


@dataclass(frozen=True, eq=False)
class Appearance:
    maps: Array
    descriptor: Array  # a unit vector
    doubt: float  # 0.02 for a clear look, up to 0.12


# The tracker and the matcher both ask about the same samples.
_known: WeakKeyDictionary[Sample, Appearance] = WeakKeyDictionary()


def appearance(sample: Sample) -> Appearance:
    if sample not in _known:
        _known[sample] = describe(project(sample))
    return _known[sample]


def describe(maps: Array) -> Appearance:
    output = run_network("descriptor", network_input(fold(maps))[None])[0]
    return Appearance(maps, output[:-1], float(output[-1]))


def shape_alone(look: Appearance) -> Appearance:
    """`look` as a camera without intensity would have given it."""
    maps = look.maps.copy()
    maps[SHADE] = 0
    return describe(maps)


def unit(vector: Array) -> Array:
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-12), np.float32)


def same_face(before: Appearance, after: Appearance) -> bool:
    """Whether two looks, moments apart, are as alike as one face's are."""
    return float(before.descriptor @ after.descriptor) > 0.7
