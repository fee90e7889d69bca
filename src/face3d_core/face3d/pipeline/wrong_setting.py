"""Tries other units and mounts on a frame, to find the setting under which it shows a face."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from face3d.detection.depth_finder import DepthFinder
from face3d.detection.finder import Detection
from face3d.frame import Frame
from face3d.io.optics.upright import turn_upright
from face3d.registration.mean_face import refine, sample_at
from face3d.registration.size import face_size

UNITS = (0.05, 0.1, 0.125, 0.2, 0.25, 0.5, 1.0, 2.0, 10.0)  # millimetres, as cameras count them
_RARE, _DOUBT = (0.125, 0.2), 0.08  # these must fit better, by that share of a face's size
ROLLS = (180, 90, 270)
# Log-odds. A head that is upside down, or twice its size, stays below this.
_CLEAR = 7.0


class Correction(NamedTuple):
    roll: int  # degrees, on top of those in force
    unit: float  # millimetres


def clear_face(frame: Frame) -> Detection | None:
    best = max(DepthFinder().find(frame), key=lambda found: found.score, default=None)
    return best if best and best.score > _CLEAR else None


def correction_for(frame: Frame, unit: float, also_roll: int) -> Correction | None:
    """`unit` is the one in force. Other units are tried upright, and turned by `also_roll`."""
    frame = replace(frame, picture=None)
    for roll in ROLLS:
        if clear_face(turn_upright(frame, roll)):
            return Correction(roll, unit)
    for roll in (0, also_roll):
        turned = turn_upright(frame, roll)
        # Units a quarter apart both show a face, so its size decides.
        misfits = {
            other: _misfit(turned, other / unit) + _DOUBT * (other in _RARE)
            for other in UNITS
            if other != unit
        }
        if math.isfinite(misfits[best := min(misfits, key=misfits.__getitem__)]):
            return Correction(roll, best)
    return None


def _misfit(frame: Frame, factor: float) -> float:
    scaled = replace(frame, depth=frame.depth * np.float32(factor))
    if (found := clear_face(scaled)) is None:
        return math.inf
    return abs(math.log(face_size(sample_at(scaled, refine(scaled, found.pose).pose))))
