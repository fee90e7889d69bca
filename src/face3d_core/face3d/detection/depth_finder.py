"""Finds faces and their poses in depth, from any side up to full profile."""

from collections.abc import Sequence

import numpy as np

from face3d.detection.finder import Detection, Proof
from face3d.detection.heads import NEAREST, patch, propose
from face3d.detection.ruled_out import RuledOut
from face3d.frame import Array, Frame
from face3d.geometry.rigid import make_pose, towards
from face3d.jit import kernel
from face3d.models.network import run_network
from face3d.registration.mean_face import HEAD_CENTRE, head_centre

OFFSET_UNIT = 0.05  # metres, of the network's guess at where the head's centre is
_PROPOSALS, _LOOKS = 64, 32  # places that a search lists, and that it looks at
# The odds that a place needs to be looked at again from the centre that the network guessed, and
# at last to count as a face.
_LOG_ODDS = (-3.0, 0.0, 3.0)
_LOG_ODDS_UNLIT = (-4.0, -2.0, 0.5)  # in depth alone, long hair makes a real face look doubtful
_LOG_ODDS_PICTURED = (-6.0, -5.0, -3.5)  # so does noise, and the picture will settle it
# Furniture and the backs of heads pass those too. From these odds on, a face's relief is proof
# enough; and from the next, it needs none. With no image there is less to ask.
_LIKELY, _LIKELY_UNLIT = 4.5, 0.5
_SURE, _SURE_IN_DEPTH_ALONE = 7.5, 4.5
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
        origins = centres = centres[:_LOOKS]
        steps = _LOG_ODDS_UNLIT if frame.intensity is None else _LOG_ODDS
        for needed in steps if frame.picture is None else _LOG_ODDS_PICTURED:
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
        found = []
        for i in _apart(centres, taken):
            odds = float(output[i, 0])
            pose = _pose(centres[i], axes[i], output[i])
            found.append(Detection(pose, odds, _proof(frame, odds), origins[i]))
        return found


def _proof(frame: Frame, odds: float) -> Proof:
    unlit = frame.intensity is None
    if odds > (_SURE_IN_DEPTH_ALONE if unlit and frame.picture is None else _SURE):
        return Proof.NONE
    return (
        Proof.RELIEF_OR_PICTURE if odds > (_LIKELY_UNLIT if unlit else _LIKELY) else Proof.PICTURE
    )


def _pose(centre: Array, axes: Array, output: Array) -> Array:
    out = output[7:10] / np.linalg.norm(output[7:10])
    up = output[4:7] - out * (out @ output[4:7])
    up /= np.linalg.norm(up)
    rotation = axes @ np.column_stack([np.cross(up, out), up, out])
    return make_pose(rotation, centre - rotation @ HEAD_CENTRE)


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
