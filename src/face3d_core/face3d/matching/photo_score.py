"""The terms of the `fused` method's score where the probe, the person or both come from photos.

Each pairing has tables of its own, since one likeness means more in one than in another.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.matching.fused_score import embedding_terms
from face3d.matching.photo_look import PhotoLook
from face3d.matching.photo_texture import texture_likeness
from face3d.matching.score_tables import Terms
from face3d.matching.signature import DESCRIPTOR, HAS_DESCRIPTOR, HAS_EMBEDDING

_USUAL_TEXTURE = 0.3  # the likeness of two people's skin
_ENOUGH_PATCHES = 80
_SHARP, _BLURRED = 1.1, 2.3
_ABOUT_THE_GALLERY = ("crowd", "strain", "lone")


@dataclass(frozen=True, eq=False)
class Pairing:
    """A probe photo beside the photos of one person that were taken most as it was."""

    place: int  # among the person's photos
    signature: Array
    angle: float
    terms: Terms


def pair_with(look: PhotoLook, photos: Sequence[PhotoLook]) -> Pairing:
    views = np.array([photo.view for photo in photos])
    # A signature hardly knows left from right, but the marks on one cheek are not on the other.
    same_side, other_side = views @ look.view, views @ (look.view * (-1, 1, 1))
    cosines = np.maximum(same_side, other_side - 0.03)
    nearest, alike = photos[int(cosines.argmax())], photos[int(same_side.argmax())]
    likeness, patches = texture_likeness(look.texture, alike.texture)
    overlap = min(patches / _ENOUGH_PATCHES, 1.0)
    less, more = np.clip(sorted((look.blur, alike.blur)), _SHARP, _BLURRED) - _SHARP
    terms = {
        "texture": overlap * (likeness - _USUAL_TEXTURE),
        "overlap": overlap,
        "turned": 1 - max(float(look.view[2]), 0.0),
        "blur": float(more),
        "both_blurred": float(less),
    }
    angle = math.acos(min(max(float(cosines.max()), -1.0), 1.0))
    return Pairing(int(cosines.argmax()), nearest.signature, angle, terms)


def photo_terms(look: PhotoLook, pairing: Pairing, others: Array) -> tuple[str, Terms] | None:
    """For a photo against photos. None if either face is unlit."""
    found = colour_terms(look.signature, pairing.signature, others, pairing.angle)
    return found and (found[0].replace("colour", "photos"), found[1] | pairing.terms)


def colour_terms(
    probe: Array, person: Array, others: Array, angle: float
) -> tuple[str, Terms] | None:
    """For a photo against ToF frames. Its depth is the mean face's, so shape is left out."""
    if probe[HAS_EMBEDDING] and person[HAS_EMBEDDING]:
        terms = embedding_terms(probe, person, others, angle)
        return "colour, embedding", {
            name: value for name, value in terms.items() if name != "shape"
        }
    if probe[HAS_DESCRIPTOR] and person[HAS_DESCRIPTOR]:
        return "colour, intensity", {
            "descriptor": float(probe[DESCRIPTOR] @ person[DESCRIPTOR]) - 0.5
        }
    return None


def album_terms(look: PhotoLook, pairing: Pairing) -> tuple[str, Terms] | None:
    """For two photos that are offered as one person's, where there is no gallery to allow for."""
    if (found := photo_terms(look, pairing, np.zeros_like(look.signature))) is None:
        return None
    terms = {name: value for name, value in found[1].items() if name not in _ABOUT_THE_GALLERY}
    return found[0].replace("photos", "album"), terms
