"""Finds faces and their poses in depth, from any side up to full profile."""

from collections.abc import Sequence

import numpy as np

from face3d.detection.finder import Detection
from face3d.detection.heads import NEAREST, patch, propose
from face3d.frame import Array, Frame
from face3d.geometry.rigid import make_pose, towards, transform
from face3d.models.network import run_network
from face3d.registration.mean_face import HEAD_CENTRE

OFFSET_UNIT = 0.05  # metres, of the network's guess at where the head's centre is
_PROPOSALS = 32
# The odds that a place needs to be looked at again from the centre that the network guessed, and
# at last to count as a face.
_LOG_ODDS = (-3.0, 0.0, 3.0)
_LOG_ODDS_UNLIT = (-4.0, -2.0, 0.5)  # in depth alone, long hair makes a real face look doubtful
_SAME_HEAD = 0.11  # metres between centres


def patches(frame: Frame, centres: Array) -> Array:
    shade = np.empty((0, 0), np.float32) if frame.intensity is None else frame.intensity
    return np.array([patch(frame.depth, shade, frame.camera.intrinsics, c) for c in centres])


class DepthFinder:
    def find(self, frame: Frame, known: Sequence[Array] = ()) -> list[Detection]:
        taken = [transform(pose, HEAD_CENTRE) for pose in known]
        centres = propose(frame.depth, frame.camera.intrinsics, _PROPOSALS)
        for needed in _LOG_ODDS_UNLIT if frame.intensity is None else _LOG_ODDS:
            centres = centres[_apart(centres, taken)]
            if not len(centres):
                return []
            # The network gives log-odds, an offset, and the face's y and z axes, all in patch axes.
            output = run_network("detector", patches(frame, centres)).astype(float)
            best = [i for i in np.argsort(-output[:, 0]) if output[i, 0] > needed]
            axes, output = np.array([towards(centres[i]) for i in best]), output[best]
            offsets = axes.reshape(-1, 3, 3) @ output[:, 1:4, None] * OFFSET_UNIT
            centres = centres[best] + offsets[..., 0]
        return [_detection(centres[i], axes[i], output[i]) for i in _apart(centres, taken)]


def _detection(centre: Array, axes: Array, output: Array) -> Detection:
    out = output[7:10] / np.linalg.norm(output[7:10])
    up = output[4:7] - out * (out @ output[4:7])
    up /= np.linalg.norm(up)
    rotation = axes @ np.column_stack([np.cross(up, out), up, out])
    return Detection(make_pose(rotation, centre - rotation @ HEAD_CENTRE), float(output[0]))


def _apart(centres: Array, taken: list[Array]) -> list[int]:
    """The first of each group of `centres` that are one head, but none that is `taken`."""
    close = np.linalg.norm(centres[:, None] - np.vstack([centres, *taken]), axis=2) < _SAME_HEAD
    free = ~close[:, len(centres) :].any(axis=1) & (centres[:, 2] > NEAREST)
    kept = []
    for index in range(len(centres)):
        if free[index]:
            kept.append(index)
            free &= ~close[index, : len(centres)]
    return kept
