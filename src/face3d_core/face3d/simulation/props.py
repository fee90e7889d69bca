"""Everything in a scene that is not a head. Axes are as for a face: y up, z to the camera."""

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import Mesh, blob, grid_mesh, smooth_noise
from face3d.geometry.rigid import make_pose, turn


def pattern(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    """The reflectance of cloth or furniture."""
    cells = int(rng.integers(2, shape[0])), int(rng.integers(2, shape[1]))
    return np.asarray(
        rng.uniform(0.15, 0.7) * np.exp(rng.uniform(0, 0.4) * smooth_noise(rng, cells, shape))
    )


def torso(rng: np.random.Generator) -> Mesh:
    radii = rng.uniform(0.19, 0.26), 0.4, rng.uniform(0.11, 0.14)
    centre = 0.0, -0.4 - rng.uniform(0.1, 0.15), rng.uniform(-0.185, -0.155)
    return blob(centre, radii, pattern(rng, (25, 33)), rng.uniform(0.45, 0.7))


def glasses(landmarks: Array, rng: np.random.Generator) -> tuple[Mesh, ...]:
    """Rims, arms and a bridge that fit a head with these 68 landmarks."""
    width, height, rim = rng.uniform((0.023, 0.014, 0.0008), (0.029, 0.022, 0.003))
    albedo, front = rng.uniform(0.02, 0.4), landmarks[27, 2] + 0.007
    angle = np.linspace(0, 2 * np.pi, 25)[None]
    edge = np.array([[0.0], [2 * rim]])
    square = (np.sin(angle) ** 4 + np.cos(angle) ** 4) ** -0.25
    level = landmarks[36:48, 1].mean()
    parts = [blob((0, level + 0.006, front), (0.01, rim, rim), albedo)]
    for side in (-1, 1):
        x = side * (width + 0.008) + (width + edge) * square * np.sin(angle)
        y = level - 0.002 - (height + edge) * square * np.cos(angle)
        parts.append(grid_mesh(x, y, front - 2.2 * x**2, albedo))
        parts.append(
            blob((side * 0.077, level + 0.005, front - 0.06), (rim, 1.5 * rim, 0.055), albedo, 0.4)
        )
    return tuple(parts)


def hand(rng: np.random.Generator) -> list[Mesh]:
    """A palm at the origin with fingers up and the forearm below."""
    spread = rng.uniform(0.018, 0.026)
    parts = [((0.0, 0.0, 0.0), (0.043, 0.052, 0.018)), ((0.0, -0.17, 0.0), (0.034, 0.15, 0.028))]
    parts += [
        (((i - 1.5) * spread, 0.07, 0.0), (0.009, rng.uniform(0.02, 0.055), 0.009))
        for i in range(4)
    ]
    return [blob(centre, radii, 0.55, 0.8, skin=1.0) for centre, radii in parts]


def sheet(picture: Array, pitch: float, bend: float, fold: float, upright: bool) -> Mesh:
    """`picture` on paper, `pitch` metres a pixel, centred on the origin.

    It is curled by `bend` (1/radius) and creased by `fold` radians, about the vertical axis if
    `upright`, else about the horizontal one.
    """
    rows, columns = picture.shape
    count = columns if upright else rows
    along = (np.arange(count) - (count - 1) / 2) * pitch
    slope = bend * along + fold * np.sign(along)
    across, z = (np.cumsum(part) * pitch for part in (np.cos(slope), -np.sin(slope)))
    across, z = across - across[count // 2], z - z[count // 2]
    x = across if upright else (np.arange(columns) - (columns - 1) / 2) * pitch
    y = (np.arange(rows) - (rows - 1) / 2) * pitch if upright else across
    return grid_mesh(x[None], -y[:, None], z[None] if upright else z[:, None], picture)


def random_object(rng: np.random.Generator, centre: Array) -> Mesh:
    """A box, ball, post or lump, from the size of a fist to that of a chair."""
    radii = np.exp(rng.normal(np.log(0.11), 0.25) + rng.normal(0, rng.choice([0.15, 0.7]), 3))
    thing = blob(
        (0, 0, 0), np.minimum(radii, 0.3), pattern(rng, (21, 33)), rng.choice([0.15, 0.5, 1, 1])
    )
    lumps = 1 + rng.choice([0, 0.05, 0.15]) * smooth_noise(rng, (7, 11), (21, 33)).reshape(-1, 1)
    thing = Mesh((thing.vertices * lumps).astype(np.float32), thing.triangles, thing.albedo, 0.2)
    return thing.moved(make_pose(turn(rng.uniform(0, 360), *rng.normal(0, 20, 2)), centre))


def wall(rng: np.random.Generator, z: float, half: float = 4.0) -> Mesh:
    line = np.linspace(-half, half, 33)
    albedo = cv2.blur(pattern(rng, (33, 33)), (3, 3))
    return grid_mesh(line[None], -line[:, None], z + rng.normal(0, 0.1) * line[None], albedo)
