"""A face as radii on the canonical cylinder, and how a photo sees it."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import distance_transform_edt

from face3d.frame import Array
from face3d.geometry.raster import grid_triangles, rasterise
from face3d.geometry.rigid import transform
from face3d.photos.landmarks import POINTS
from face3d.photos.shapes import PhotoFace
from face3d.registration.cylinder import COLUMNS, ROWS, unroll
from face3d.registration.maps import MEAN_POINTS
from face3d.registration.mean_face import UNROLLED

MEAN_RADII = UNROLLED[..., 0]
# Down to the jaw, since the neck does not turn with the head, and back to before the ears.
FACE: Array = (MEAN_RADII > 0.056) & (np.linalg.norm(MEAN_POINTS, axis=2) < 0.135)
TRIANGLES = grid_triangles(ROWS, COLUMNS)
_SLACK = 0.01  # metres over which the errors of landmarks are averaged


def bent_to(landmarks: Array) -> Array:
    """The mean face's radii, once its eyes, nose, mouth and jaw are moved to `landmarks`."""
    points = MEAN_POINTS.reshape(-1, 3)
    shift = RBFInterpolator(POINTS, landmarks - POINTS, smoothing=_SLACK, kernel="linear", degree=0)
    radii = np.zeros((ROWS, COLUMNS, 1), np.float32)
    rasterise(unrolled(points + shift(points)), TRIANGLES, radii)
    nearest = distance_transform_edt(radii == 0, return_distances=False, return_indices=True)
    return np.asarray(radii[tuple(nearest)][..., 0])


def unrolled(points: Array) -> Array:
    return np.array([unroll(*point) for point in points.tolist()], np.float32)


def drawn(face: PhotoFace, points: Array, values: Array) -> Array:
    """The grid's `points` in the photo. A pixel holds 1/depth, or 0 off them, then `values`."""
    seen = transform(face.pose, points.reshape(-1, 3))
    columns = [face.frame.camera.project(seen), 1 / seen[:, 2], values.reshape(len(seen), -1)]
    vertices = np.column_stack(columns).astype(np.float32)
    image = np.zeros((*face.frame.depth.shape, vertices.shape[1] - 2), np.float32)
    rasterise(vertices, TRIANGLES, image)
    return image


def normals(points: Array) -> Array:
    across = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    return np.asarray(across / np.linalg.norm(across, axis=2, keepdims=True))


def facing(face: PhotoFace, points: Array) -> Array:
    """The cosine of the angle at which the camera sees each of the grid's points."""
    rays = -face.pose[:3, 3] @ face.pose[:3, :3] - points
    return np.asarray((normals(points) * rays).sum(axis=2) / np.linalg.norm(rays, axis=2))
