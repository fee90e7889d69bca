"""How a simulated person looks in visible light, which infrared only partly foretells."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import cv2
import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import Mesh
from face3d.reconstruction.head_model import FACE_END, HEAD_END, MOUTH_END, SOCKETS_END, HeadModel
from face3d.simulation.person import Person
from face3d.simulation.skin import head_noise, step

# Linear red, green and blue: the log reflectance of fair skin, and what melanin takes from it.
_FAIR, _MELANIN = np.array([-0.45, -0.85, -1.1]), np.array([1.9, 2.3, 2.5])
_BLOOD = np.array([0.15, 1.0, 0.8])


@dataclass(frozen=True, eq=False)
class Colouring:
    head: Array  # Nx3 linear reflectance
    hair: Array  # 3
    clothes: Array


@lru_cache(maxsize=32)  # a scene asks at every frame
def random_colouring(person: Person, seed: int) -> Colouring:
    rng, model = np.random.default_rng([seed, 10]), person.model
    melanin = rng.random() ** 2
    tone = np.exp(_FAIR - melanin * _MELANIN + rng.normal(0, 0.05, 3))
    hair = np.exp(rng.uniform(-4.6, -1.0 - 1.5 * melanin) - rng.uniform(0, 1.1) * np.arange(3) / 2)
    # Brows and lashes show more than in infrared. Flushes, freckles and red lips show only here.
    features = person.albedo / np.median(person.albedo[:FACE_END])
    lips = step(_lip_depth(model) + rng.normal(0, 0.0005), 0.001) * rng.uniform(0.15, 0.9)
    flush = 0.05 * head_noise(model, rng, (9, 15)) + 0.03 * head_noise(model, rng, (40, 70))
    freckles = rng.uniform(0.01, 0.06) * head_noise(model, rng, (90, 150))
    head = tone * features[:, None] ** rng.uniform(1.1, 2.2)
    head *= np.exp(-np.outer(lips + flush, _BLOOD) - np.outer(freckles, _MELANIN / 2))
    head[HEAD_END:MOUTH_END] = np.array([0.25, 0.06, 0.06]) * rng.uniform(0.3, 1.2)
    head[MOUTH_END:SOCKETS_END] = tone * (0.7, 0.4, 0.4) * rng.uniform(0.1, 0.9)
    head[SOCKETS_END:] = _eyes(model, rng)
    cover = np.maximum(person.hair.cover, person.beard * rng.uniform(0.5, 1))[:, None]
    strands = (person.hair.albedo / np.median(person.hair.albedo))[:, None] ** 1.5
    head += cover * (hair * strands - head)
    clothes = np.exp(rng.uniform(-3.5, -0.2) + rng.normal(0, 0.5, 3) * rng.random())
    return Colouring(head.astype(np.float32), hair, np.minimum(clothes, 0.9))


def painted(person: Person, colouring: Colouring, meshes: list[Mesh]) -> list[Mesh]:
    """What `person.meshes` gave, in colour."""
    skin, *rest = meshes
    tints = [colouring.clothes, *[colouring.hair] * len(person.hair.loose)]
    tints += [np.full(3, 0.05)] * len(person.glasses)
    dyed = (tinted(mesh, tint) for mesh, tint in zip(rest, tints, strict=True))
    return [replace(skin, colour=colouring.head), *dyed]


def tinted(mesh: Mesh, tint: Array) -> Mesh:
    """`mesh` in one colour, which keeps the pattern that it has in infrared."""
    return replace(mesh, colour=np.outer(mesh.albedo / mesh.albedo.mean(), tint))


def _eyes(model: HeadModel, rng: np.random.Generator) -> Array:
    x, y, _ = model.neutral[SOCKETS_END:].T * 1000
    radius = np.hypot(x - np.copysign(31.5, x) - rng.normal(0, 0.8), y - 32)[:, None]
    iris = np.exp(rng.uniform(-4, -1.8) + rng.uniform(-0.7, 0.25) * np.arange(3))
    white = np.array([0.62, 0.56, 0.52]) * rng.uniform(0.35, 1.1)
    return np.asarray(iris * step(radius - 2, 0.5) + (white - iris) * step(radius - 6, 0.6))


@cache
def _lip_depth(model: HeadModel) -> Array:
    """Metres by which each vertex lies inside the outline of the lips."""
    outline = model.neutral[model.landmarks[48:60], :2] * 1000
    depth = np.full(len(model.neutral), -1.0)
    x, y, z = model.neutral.T
    for i in np.flatnonzero((np.abs(x) < 0.035) & (np.abs(y + 0.04) < 0.025) & (z > -0.05)):
        depth[i] = cv2.pointPolygonTest(outline, (1000.0 * x[i], 1000.0 * y[i]), True) / 1000
    return depth
