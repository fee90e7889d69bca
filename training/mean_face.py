"""The mean face: its surface, how faces differ from it, and a table of nearest points.

Usage: python -m training.mean_face
"""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from face3d.frame import Array
from face3d.geometry.raster import rasterise
from face3d.reconstruction.head_model import FACE_END, HEAD_END, SOCKETS_END, HeadModel
from face3d.registration import cylinder
from face3d.simulation.person import random_expression
from face3d.simulation.skin import step
from training.paths import WEIGHTS, head_model

HEADS, MODES = 2000, 12
CORNER, VOXEL, VOXELS = np.array([-0.108, -0.132, -0.171]), 0.003, (72, 80, 68)
REACH = 0.03  # metres from the surface within which the table has an answer


def simulated_heads(model: HeadModel) -> Array:
    rng = np.random.default_rng(0)
    heads = np.empty((HEADS, *model.neutral.shape), np.float32)
    for head in heads:
        head[:] = model.shape(rng.standard_normal(len(model.identity))) * rng.normal(0.99, 0.035)
        head += model.expression(random_expression(rng, 0.7))
    return heads


def outer_vertices(model: HeadModel) -> Array:
    """What a camera can see from the front or the side, about evenly spaced."""
    index, (x, y, z) = np.arange(len(model.neutral)), model.neutral.T
    eyes = (index >= SOCKETS_END) & (np.abs(y - 0.031) < 0.004) & (z > -0.042)
    hidden = (model.normals[:, 2] < -0.2) & (np.abs(x) < 0.05) & (z > -0.06)
    outer = np.flatnonzero(((index < HEAD_END) | eyes) & ~hidden & (y > -0.135) & (z > -0.175))
    return outer[np.unique(np.round(model.neutral[outer] / 0.002), axis=0, return_index=True)[1]]


def smoother(points: Array, radius: float) -> csr_array:
    pairs = KDTree(points).sparse_distance_matrix(
        KDTree(points), 2.5 * radius, output_type="ndarray"
    )
    weights = csr_array((np.exp(-0.5 * (pairs["v"] / radius) ** 2), (pairs["i"], pairs["j"])))
    return csr_array(weights / weights.sum(axis=1)[:, None])


def drawn(pixels: Array, values: Array, model: HeadModel, shape: tuple[int, int]) -> Array:
    """The outside of the head as an image of `values`, of which the first is nearness."""
    index = np.arange(len(pixels))
    outside = ((index < HEAD_END) | (index >= SOCKETS_END)) & (model.neutral[:, 2] > -0.15)
    image = np.zeros((*shape, values.shape[1]), np.float32)
    vertices = np.column_stack([pixels, values * outside[:, None]]).astype(np.float32)
    rasterise(vertices, model.triangles, image)
    nearest = distance_transform_edt(
        image[..., 0] == 0, return_distances=False, return_indices=True
    )
    return gaussian_filter(image[tuple(nearest)], (1, 1, 0))


def main() -> None:
    model = head_model()
    heads, kept = simulated_heads(model), outer_vertices(model)
    mean = heads.mean(axis=0)
    # Cameras blur away lids and nostrils, so the surface to register on has none either.
    points = smoother(mean[kept], 0.002) @ mean[kept]
    blur = smoother(points, 0.003)
    normals = blur @ model.normals[kept]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    offsets = (blur @ np.einsum("hvi,vi->vh", heads[:, kept] - mean[kept], normals)).T

    _, y, z = points.T
    # Hair hides the brow and the temples, and the jaw moves: the nose and the eyes count most.
    region = (
        step(0.078 - y, 0.014) * step(z + 0.105, 0.012) * step(y + 0.1, 0.01) * (kept < FACE_END)
    )
    region[kept >= SOCKETS_END] = 1
    region *= 0.35 + 0.65 * step(y + 0.03, 0.015)
    left, spread, _ = np.linalg.svd((offsets * np.sqrt(region))[:, ::3], full_matrices=False)
    modes = left[:, :MODES].T @ offsets / np.sqrt(HEADS)
    rest = offsets - np.sqrt(HEADS) * left[:, :MODES] @ modes
    print(
        f"{len(points)} points; modes explain {np.sum(spread[:MODES] ** 2) / np.sum(spread**2):.0%}"
    )

    centres = CORNER + (np.indices(VOXELS).reshape(3, -1).T + 0.5) * VOXEL
    distance, nearest = KDTree(points).query(centres, distance_upper_bound=REACH)
    weight = region * 0.002**2 / (0.002**2 + rest.var(axis=0))
    usable = np.isfinite(distance) & (np.append(weight, 0)[nearest] > 0.01)
    unrolled = np.array([cylinder.unroll(*vertex) for vertex in mean.astype(float)])
    values = np.column_stack([unrolled[:, 2], model.normals])
    np.savez_compressed(
        WEIGHTS / "mean_face.npz",
        surface=np.column_stack([points, normals, weight, modes.T]).astype(np.float32),
        nearest=np.where(usable, nearest, -1).reshape(VOXELS).astype(np.int16),
        corner=CORNER,
        voxel=VOXEL,
        landmarks=mean[model.landmarks],
        unrolled=drawn(unrolled[:, :2], values, model, (cylinder.ROWS, cylinder.COLUMNS)),
    )


if __name__ == "__main__":
    main()
