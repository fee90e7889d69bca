"""The terms of the `fused` method's score where the probe, the person or both come from photos.

Each pairing has tables of its own, since one likeness means more in one than in another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.matching.fused_score import embedding_terms
from face3d.matching.pattern import likeness
from face3d.matching.photo_look import PhotoLook
from face3d.matching.score_tables import Terms, weigh
from face3d.matching.signature import DESCRIPTOR, HAS_DESCRIPTOR, HAS_EMBEDDING, SHAPE

FILE = "photo_scores.json"
# The tables that a pair can be scored by, with their terms. There is none if a face is unlit.
Ways = list[tuple[str, Terms]]
_USUAL_TEXTURE = 0.3  # the likeness of two people's skin
_ENOUGH_PATCHES = 20
_SHARP, _CLEAR, _BLURRED = 1.1, 1.85, 2.3
_SAME_VIEW, _PROFILE = math.cos(math.radians(25)), math.cos(math.radians(63))
_ABOUT_THE_GALLERY = ("crowd", "strain", "lone")


@dataclass(frozen=True, eq=False)
class Pairing:
    """A probe photo beside the photos of one person that were taken most as it was."""

    place: int  # among the person's photos
    signature: Array
    angle: float
    kind: str  # "clear": both sharp, and from much the same view; or else "profile" or "rough"
    texture: float
    terms: Terms  # for the conditions


def pair_with(look: PhotoLook, photos: Sequence[PhotoLook]) -> Pairing:
    views = np.array([photo.view for photo in photos])
    # A signature hardly knows left from right, but the marks on one cheek are not on the other.
    same_side, other_side = views @ look.view, views @ (look.view * (-1, 1, 1))
    cosines = np.maximum(same_side, other_side - 0.03)
    nearest, alike = photos[int(cosines.argmax())], photos[int(same_side.argmax())]
    clear = bool(same_side.max() > _SAME_VIEW and max(look.blur, alike.blur) < _CLEAR)
    texture, patches = (
        likeness(look.texture, alike.texture, 3)
        if clear
        else likeness(look.coarse, alike.coarse, 1)
    )
    texture = min(patches / _ENOUGH_PATCHES, 1.0) * (texture - _USUAL_TEXTURE)
    less, more = np.clip(sorted((look.blur, alike.blur)), _SHARP, _BLURRED) - _SHARP
    terms = {
        "turned": 1 - max(float(look.view[2]), 0.0),
        "blur": float(more),
        "both_blurred": float(less),
    }
    angle = math.acos(min(max(float(cosines.max()), -1.0), 1.0))
    side = min(look.view[2], nearest.view[2]) < _PROFILE
    kind = "clear" if clear else "profile" if side else "rough"
    return Pairing(
        int(cosines.argmax()),
        nearest.signature,
        angle,
        kind,
        texture,
        terms,
    )


def photo_terms(look: PhotoLook, pairing: Pairing, others: Array) -> Ways:
    """For a photo against photos."""
    kind = f"{pairing.kind} photos"
    ways = _ways(kind, look.signature, pairing.signature, others, pairing.angle, pairing.terms)
    return ways + _textured(ways, pairing.texture)


def album_terms(look: PhotoLook, pairing: Pairing) -> Ways:
    """For two photos that are offered as one person's, where there is no gallery to allow for."""
    nobody = np.zeros_like(look.signature)
    ways = _ways(
        f"{pairing.kind} album",
        look.signature,
        pairing.signature,
        nobody,
        pairing.angle,
        pairing.terms,
    )
    return [
        (table, {name: value for name, value in terms.items() if name not in _ABOUT_THE_GALLERY})
        for table, terms in _textured(ways, pairing.texture)
    ]


def colour_terms(probe: Array, person: Array, others: Array, angle: float) -> Ways:
    """For a photo against ToF frames."""
    return _ways("colour", probe, person, others, angle, {})


def tof_terms(probe: Array, person: Array, others: Array, angle: float, texture: float) -> Ways:
    """For ToF frames against a face that was rebuilt from photos. `texture` is their `likeness`."""
    ways = _ways("rebuilt", probe, person, others, angle, {})
    by_shape = [("rebuilt, shape", {"shape": float(probe[SHAPE] @ person[SHAPE]) - 0.5})]
    return ways + _textured(ways, texture - _USUAL_TEXTURE) or by_shape


def best_cues(ways: Ways) -> dict[str, float]:
    """Skin changes with make-up, light and time, so its pattern counts only where it helps."""
    return max((weigh(FILE, *way) for way in ways), key=lambda cues: sum(cues.values()))


def _textured(ways: Ways, texture: float) -> Ways:
    return [(f"{table}, texture", terms | {"texture": texture}) for table, terms in ways]


def _ways(kind: str, probe: Array, person: Array, others: Array, angle: float, more: Terms) -> Ways:
    """Shape is left out, since photos do not tell how large a face is."""
    if probe[HAS_EMBEDDING] and person[HAS_EMBEDDING]:
        terms = embedding_terms(probe, person, others, angle)
        del terms["shape"]
        return [(f"{kind}, embedding", terms | more)]
    if probe[HAS_DESCRIPTOR] and person[HAS_DESCRIPTOR]:
        cosine = float(probe[DESCRIPTOR] @ person[DESCRIPTOR])
        return [(f"{kind}, intensity", {"descriptor": cosine - 0.5} | more)]
    return []
