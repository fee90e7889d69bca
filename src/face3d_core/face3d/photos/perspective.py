"""How the pixels of a face move with its shape, its pose and the focal length."""

from dataclasses import replace

import cv2
import numpy as np

from face3d.frame import Array, Camera, Frame
from face3d.geometry.rigid import transform
from face3d.registration.align import PIVOT, motion

POSE = 6  # parameters: a turn about the pivot and a shift, in face coordinates


def slopes(lens: Camera, pose: Array, points: Array, directions: Array) -> tuple[Array, Array]:
    """Pixels that each of `points` moves along its direction (Nx2) in the picture.

    First for each metre that the point moves (Nx3), then for each step of the pose and of `zoomed`.
    """
    seen = transform(pose, points)
    scaled = directions * (lens.fx, lens.fy) / seen[:, 2:]
    outwards = (scaled * seen[:, :2]).sum(axis=1)
    by_point = np.column_stack([scaled, -outwards / seen[:, 2]]) @ pose[:3, :3]
    by_zoom = outwards * (1 - transform(pose, PIVOT)[2] / seen[:, 2])
    return by_point, np.column_stack([np.cross(points - PIVOT, by_point), by_point, by_zoom])


def stepped(pose: Array, step: Array) -> Array:
    return np.asarray(pose @ motion(step))


def zoomed(lens: Camera, pose: Array, step: float) -> tuple[Camera, Array]:
    """A lens exp(`step`) times as long, from as much further off: only perspective changes."""
    factor, further = float(np.exp(step)), pose.copy()
    further[2, 3] += (factor - 1) * transform(pose, PIVOT)[2]
    return replace(lens, fx=lens.fx * factor, fy=lens.fy * factor), further


def robust(residuals: Array, scale: Array | float) -> Array:
    """Weights for least squares, under which a residual past twice its `scale` counts little."""
    return np.asarray(1 / (scale**2 + residuals**2 / 4))


def shrunk(frame: Frame, pose: Array, finest: float) -> Frame:
    """A colour frame whose pixels cover at least `finest` metres of the face."""
    zoom = pose[2, 3] / frame.camera.fx / finest
    return frame if zoom > 1 - 1e-9 else shrunk_by(frame, zoom)


def shrunk_by(frame: Frame, zoom: float) -> Frame:
    assert frame.colour is not None
    colour, lens = cv2.resize(frame.colour, None, None, zoom, zoom, cv2.INTER_AREA), frame.camera
    cx, cy = (lens.cx + 0.5) * zoom - 0.5, (lens.cy + 0.5) * zoom - 0.5
    lens = replace(lens, fx=lens.fx * zoom, fy=lens.fy * zoom, cx=cx, cy=cy)
    return Frame.of_colour(colour, lens, frame.stamp, frame.label)
