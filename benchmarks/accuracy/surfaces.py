"""How far a rebuilt face lies from the true one."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from face3d.config.tracking import TrackingSettings
from face3d.detection.depth_finder import DepthFinder
from face3d.frame import Array
from face3d.geometry.mesh import vertex_normals
from face3d.geometry.rigid import best_fit, invert, transform
from face3d.io.formats.ply import read_ply
from face3d.io.sources import read_frames
from face3d.reconstruction.head_model import FACE_END, HeadModel
from face3d.tracking.tracker import Tracker

FACE_RADIUS = 0.09  # metres round the nose tip


class Truth:
    """The face region of a measured or simulated head."""

    def __init__(self, points: Array, nose: Array) -> None:
        """`points` are in face coordinates, to within a centimetre and a few degrees."""
        face = points[np.linalg.norm(points - nose, axis=1) < FACE_RADIUS].astype(float)
        # One point every 2 mm, so that each part of the face counts by its area.
        self.points = face[np.unique(np.round(face / 0.002), axis=0, return_index=True)[1]]

    @classmethod
    def mannequin(cls, folder: Path) -> "Truth":
        """The scan is in the axes of the sweep's first frame, turned upside down."""
        scan = read_ply((folder / "measured.ply").read_bytes())
        points = np.column_stack([-scan["x"].ravel(), -scan["y"].ravel(), scan["z"].ravel()])
        tracker = Tracker(DepthFinder(), TrackingSettings())
        pose = tracker.update(next(iter(read_frames(folder / "sweep"))))[0].sighting.sample.pose
        points = transform(invert(pose), points)
        middle = points[np.linalg.norm(points, axis=1) < 0.025]
        return cls(points, middle[middle[:, 2].argmax()])

    @classmethod
    def simulated(cls, model: HeadModel, shape: Array) -> "Truth":
        skin = model.triangles[(model.triangles < FACE_END).all(axis=1)]
        points, normals = _dense(shape, skin)
        return cls(points[normals[:, 2] > -0.2], shape[model.landmarks[30]])

    def error(self, vertices: Array, triangles: Array) -> float:
        """The median distance in metres from the truth to a mesh, after the best similarity."""
        points, normals = _dense(vertices, triangles)
        tree, moved, scale = KDTree(points), self.points, 1.0
        for step in range(25):
            near = tree.query(moved)[1]
            gap = ((moved - points[near]) * normals[near]).sum(axis=1)
            root = 1 / np.sqrt(1 + (gap / max(0.002, 0.01 - 0.001 * step)) ** 2)
            centre = moved.mean(axis=0)
            arm, n = moved - centre, normals[near]
            rows = np.column_stack([np.cross(arm, n), n, (arm * n).sum(axis=1)]) * root[:, None]
            *spin, x, y, z, grow = np.linalg.lstsq(rows, -gap * root, rcond=None)[0]
            turned = transform(best_fit(arm, arm + np.cross(spin, arm)), arm)
            moved, scale = centre + (x, y, z) + turned * (1 + grow), scale * (1 + grow)
        distance, near = tree.query(moved)
        gap = np.abs(((moved - points[near]) * normals[near]).sum(axis=1))
        # Past the mesh's edge or over a hole, the plane of the nearest point says nothing.
        return float(np.median(np.maximum(gap, distance - 0.002)) / scale)


def _dense(vertices: Array, triangles: Array) -> tuple[Array, Array]:
    """Four points in each triangle, with their normals."""
    shares = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6
    normals = (shares @ vertex_normals(vertices, triangles)[triangles]).reshape(-1, 3)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    return (shares @ vertices[triangles]).reshape(-1, 3), normals
