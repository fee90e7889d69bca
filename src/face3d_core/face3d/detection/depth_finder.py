"""Finds faces and their poses in depth, from any side up to full profile."""

from collections.abc import Sequence

import numpy as np

from face3d.detection.finder import Detection
from face3d.detection.heads import NEAREST, patch, propose
from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame
from face3d.geometry.rigid import make_pose, towards
from face3d.jit import kernel
from face3d.models.network import run_network
from face3d.registration.mean_face import HEAD_CENTRE, head_centre

OFFSET_UNIT = 0.05  # metres, of the network's guess at where the head's centre is
_PROPOSALS = 32
# The odds that a place needs to be looked at again from the centre that the network guessed, and
# at last to count as a face.
_LOG_ODDS = (-3.0, 0.0, 3.0)
_LOG_ODDS_UNLIT = (-4.0, -2.0, 0.5)  # in depth alone, long hair makes a real face look doubtful
_HOPELESS = -3.0  # with worse odds, noise alone will not make a face of it in the next frame
_SAME_HEAD = 0.11  # metres between centres


def patches(frame: Frame, centres: Array) -> Array:
    shade = np.empty((0, 0), np.float32) if frame.intensity is None else frame.intensity
    return np.array([patch(frame.depth, shade, frame.camera.intrinsics, c) for c in centres])


class DepthFinder:
    def find(
        self, frame: Frame, known: Sequence[Array] = (), ruled_out: RuledOut | None = None
    ) -> list[Detection]:
        taken = np.array([head_centre(pose) for pose in known]).reshape(-1, 3)
        centres = propose(frame.depth, frame.camera.intrinsics, _PROPOSALS)
        if ruled_out:
            centres = ruled_out.others(frame, centres)
        origins = centres
        for needed in _LOG_ODDS_UNLIT if frame.intensity is None else _LOG_ODDS:
            apart = _apart(centres, taken)
            centres, origins = centres[apart], origins[apart]
            if not len(centres):
                return []
            # The network gives log-odds, an offset, and the face's y and z axes, all in patch axes.
            output = run_network("detector", patches(frame, centres)).astype(float)
            best = [i for i in np.argsort(-output[:, 0]) if output[i, 0] > needed]
            if ruled_out:
                ruled_out.add(frame, origins[output[:, 0] < min(needed, _HOPELESS)])
            axes, output = np.array([towards(centres[i]) for i in best]), output[best]
            offsets = axes.reshape(-1, 3, 3) @ output[:, 1:4, None] * OFFSET_UNIT
            centres, origins = centres[best] + offsets[..., 0], origins[best]
        return [_detection(centres[i], axes[i], output[i]) for i in _apart(centres, taken)]


def _detection(centre: Array, axes: Array, output: Array) -> Detection:
    out = output[7:10] / np.linalg.norm(output[7:10])
    up = output[4:7] - out * (out @ output[4:7])
    up /= np.linalg.norm(up)
    rotation = axes @ np.column_stack([np.cross(up, out), up, out])
    return Detection(make_pose(rotation, centre - rotation @ HEAD_CENTRE), float(output[0]))


@kernel
def _apart(centres: Array, taken: Array) -> Array:
    """The first of each group of `centres` that are one head, but none that is `taken`."""
    kept, count = np.empty(len(centres), np.intp), 0
    for i in range(len(centres)):
        free = centres[i, 2] > NEAREST
        for j in range(len(taken) + count):
            other = taken[j] if j < len(taken) else centres[kept[j - len(taken)]]
            gap = 0.0
            for k in range(3):
                gap += (centres[i, k] - other[k]) ** 2
            free &= gap >= _SAME_HEAD**2
        if free:
            kept[count], count = i, count + 1
    return kept[:count]
