"""Hair: a layer on the scalp, and a curtain for those who wear it long."""

from dataclasses import dataclass

import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import Mesh, grid_mesh, smooth_noise
from face3d.reconstruction.head_model import HEAD_END, HeadModel
from face3d.simulation.skin import head_noise, step


@dataclass(frozen=True, eq=False)
class Hair:
    cover: Array  # at each head vertex, 0-1
    thickness: Array  # metres
    albedo: Array
    loose: tuple[Mesh, ...]


def random_hair(model: HeadModel, rng: np.random.Generator) -> Hair:
    degrees, y = np.degrees(model.around), model.neutral[:, 1] * 1000
    fringe = rng.random() < 0.3
    brow, temple = (rng.uniform(48, 80),) * 2 if fringe else rng.uniform((82, 70), (112, 105))
    ear = rng.choice([48.0, 48.0, 10.0, -30.0])
    line = np.interp(
        np.abs(degrees),
        [0, 28, rng.uniform(45, 58), 70, 80, 105, 125, 180],
        [brow, temple, 62, rng.uniform(0, 40), ear, ear, -30, -55],
    )
    line += rng.normal(0, 0.3 if fringe else 0.08) * np.clip(degrees, -45, 45)
    line += (8 if fringe else 2.5) * head_noise(model, rng, (5, 70))
    above = np.where(np.arange(len(y)) < HEAD_END, y - line, -100) - 1000 * (rng.random() < 0.05)
    tufts = 1 + 0.25 * head_noise(model, rng, (12, 24)) + 0.1 * head_noise(model, rng, (30, 80))
    depth = rng.uniform(0.004, 0.032)
    shade = float(np.exp(rng.uniform(np.log(0.025), np.log(0.45))))
    albedo = shade * np.exp(0.3 * head_noise(model, rng, (14, 110)))
    loose = (_curtain(rng, depth, shade),) if rng.random() < 0.35 else ()
    thickness = depth * tufts * step(above - 18, 22) * (0.6 + 0.4 * step(y - 70, 40))
    return Hair(step(above, 5), thickness.astype(np.float32), albedo.astype(np.float32), loose)


def _curtain(rng: np.random.Generator, depth: float, shade: float) -> Mesh:
    rows, columns = 16, 40
    y = np.linspace(0.135, -rng.uniform(0.05, 0.28), rows)[:, None]
    left, right = np.radians(rng.uniform(42, 95, 2))
    parted = np.clip((0.15 - y) / 0.11, 0, 1)
    share = np.linspace(0, 1, columns)[None]
    angle = left * parted * (1 - share) + (2 * np.pi - right * parted) * share
    dome = np.sqrt(1 - np.clip((y - 0.03) / 0.115, 0, 1) ** 2)
    waves = rng.uniform(0.02, 0.09) * smooth_noise(rng, (6, 22), (rows, columns))
    spread = dome * (1 + waves + rng.uniform(-0.3, 1.2) * np.clip(-y, 0, 1))
    return grid_mesh(
        (0.082 + depth) * spread * np.sin(angle),
        y,
        (0.1 + depth) * spread * np.cos(angle) - 0.12,
        shade * np.exp(0.3 * smooth_noise(rng, (4, 30), (rows, columns))),
    )
