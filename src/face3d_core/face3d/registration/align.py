"""Corrects a pose from the look of its maps.

ICP slides on smooth cheeks, more so in profile. A small network that also sees where the eyes and
the mouth fall brings different views of one face to the same place.
"""

import numpy as np

from face3d.frame import Array, Frame
from face3d.geometry.rigid import make_pose, rotation_about
from face3d.models.network import run_network
from face3d.registration.maps import network_input, project
from face3d.registration.mean_face import sample_at

PIVOT = np.array([0.0, 0.01, -0.035])  # amid the face, so that a turn hardly shifts it
UNITS = np.array([0.1, 0.1, 0.1, 0.005, 0.005, 0.005])  # of the output: radians, then metres


def align(frame: Frame, pose: Array, rounds: int) -> Array:
    for _ in range(rounds):
        maps = network_input(project(sample_at(frame, pose)))
        pose = pose @ motion(run_network("aligner", maps[None])[0] * UNITS)
    return pose


def motion(step: Array) -> Array:
    """A turn about the pivot and a shift, in face coordinates."""
    rotation = rotation_about(step[:3])
    return make_pose(rotation, PIVOT - rotation @ PIVOT + step[3:])
