"""Colour photos of simulated people: soft and hard light, shadows, clutter, blur and noise."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from face3d.frame import Array, Camera, Frame
from face3d.geometry.light import to_srgb
from face3d.geometry.mesh import Mesh, blob, smooth_noise, vertex_normals
from face3d.geometry.raster import rasterise
from face3d.geometry.rigid import invert, make_pose, towards, transform, turn
from face3d.reconstruction.head_model import HeadModel
from face3d.simulation.actors import facing_camera
from face3d.simulation.colouring import Colouring, painted, random_colouring, tinted
from face3d.simulation.person import Expression, Person, head_pose, random_expression

SESSION_YAWS = (0.0, 40.0, -40.0, 80.0, -80.0)
_SKY = 48  # directions from which soft light comes
_SHADOW_SIZE, _SHADOW_PITCH = 160, 0.0025


@dataclass(frozen=True, eq=False)
class Lighting:
    """In the optical frame. A direction's length is its strength."""

    key: Array  # towards the lamp that casts shadows
    soft: Array  # towards the brighter half of the room
    tint: Array

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Lighting":
        key = rng.normal((0, -0.5, -0.7), (0.7, 0.35, 0.4))
        key *= rng.uniform(0, 1.1) ** 2 / np.linalg.norm(key)
        soft = rng.normal((0, -0.4, -0.3), 0.5)
        return cls(key, soft, np.exp(rng.normal(0, 0.1) * np.array([1, 0, -1])))


@dataclass(frozen=True, eq=False)
class Sitter:
    """A person, placed before the camera."""

    person: Person
    colouring: Colouring
    pose: Array  # of the face, as in `Sample`
    rotation: Array  # of the head on the body
    expression: Expression


def photograph(
    sitter: Sitter, lens: Camera, backdrop: Array, light: Lighting, rng: np.random.Generator
) -> Array:
    """An sRGB picture as large as `backdrop`, which is in linear light."""
    head = head_pose(sitter.rotation)
    meshes = [mesh.moved(sitter.pose @ invert(head)) for mesh in _parts(sitter, head)]
    to_lamp = make_pose(towards(light.key + 1e-9), sitter.pose[:3, 3] + (0, 0, 0.07))
    shadows = _Shadows(meshes, invert(to_lamp))
    sky = _sky_directions() @ sitter.pose[:3, :3].T
    glow = np.exp(sky @ light.soft).astype(np.float32)
    glow *= 3.2 / glow.sum()
    image = np.dstack([np.zeros(backdrop.shape[:2]), backdrop]).astype(np.float32)
    image = cv2.resize(image, None, fx=2, fy=2)
    for mesh in meshes:
        normals = vertex_normals(mesh.vertices, mesh.triangles)
        facing = np.maximum(normals @ sky.T.astype(np.float32), 0)
        seen = _open_sky(sitter.person.model) if mesh is meshes[0] else 0.8
        lit = shadows.lit(mesh.vertices, normals)
        diffuse = (facing * seen) @ glow + lit * np.maximum(normals @ light.key, 0)
        half = light.key / (np.linalg.norm(light.key) + 1e-9) - (0, 0, 1)
        glint = np.maximum(normals @ half / np.linalg.norm(half), 0) ** 30 * lit * mesh.gloss
        shade = diffuse[:, None] * mesh.colour + (0.7 * np.linalg.norm(light.key) * glint)[:, None]
        vertices = [2 * lens.project(mesh.vertices) + 0.5, 1 / mesh.vertices[:, 2], shade]
        rasterise(np.column_stack(vertices).astype(np.float32), mesh.triangles, image)
    image = cv2.resize(image, backdrop.shape[1::-1], interpolation=cv2.INTER_AREA)
    exposed = image[..., 1:] * (
        light.tint * rng.uniform(0.8, 1.3) / (1 + 0.4 * light.key @ light.key)
    )
    blurred = cv2.GaussianBlur(exposed.astype(np.float32), (0, 0), rng.uniform(0.3, 0.7))
    grain = rng.uniform(0.5, 2.5) * rng.standard_normal(blurred.shape, dtype=np.float32)
    return np.asarray(np.clip(to_srgb(blurred) + grain + 0.5, 0, 255), np.uint8)


def random_backdrop(rng: np.random.Generator, width: int, height: int) -> Array:
    """A wall with more or less clutter before it, in linear light."""

    def colour() -> Array:
        return np.asarray(np.exp(-3.5 * rng.random() ** 2 + rng.normal(0, 0.4, 3) * rng.random()))

    picture = np.full((height, width, 3), colour(), np.float32)
    for _ in range(int(30 * rng.random() ** 2)):
        extent = width * np.exp(rng.uniform(-4, 0, 2))
        box = (
            tuple(rng.random(2) * (width, height)),
            tuple(extent),
            rng.choice([0, 180 * rng.random()]),
        )
        cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), colour().tolist())
    picture *= np.exp(0.2 * smooth_noise(rng, (3, 3), (height, width)))[..., None]
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.5)))


def photo_session(
    person: Person,
    seed: int = 0,
    yaws: tuple[float, ...] = SESSION_YAWS,
    mood: float = 0.15,
    sitting: int = 0,
) -> list[Frame]:
    """Phone photos from arm's length. `seed` gives the colouring, the same at each `sitting`."""
    rng, colouring = np.random.default_rng([seed, 11, sitting]), random_colouring(person, seed)
    lens, light = Camera(620.0, 620.0, 239.5, 319.5), Lighting.random(rng)
    frames = []
    for index, yaw in enumerate(yaws):
        angles = rng.normal((yaw, 0, 0), (4, 5, 3))
        position = rng.normal((0.05 * np.sin(np.radians(yaw)), 0.01, 0.48), (0.015, 0.015, 0.04))
        pose = facing_camera(position) @ make_pose(turn(*angles), (0, 0, 0))
        sitter = Sitter(person, colouring, pose, turn(0.4 * yaw), random_expression(rng, mood))
        picture = photograph(sitter, lens, random_backdrop(rng, 480, 640), light, rng)
        frames.append(Frame.of_colour(picture, lens, label=f"{index:02d}"))
    return frames


def _parts(sitter: Sitter, head: Array) -> list[Mesh]:
    """Coloured meshes in body coordinates, the head first."""
    person = sitter.person
    skin, torso, *worn = painted(person, sitter.colouring, person.meshes(head, sitter.expression))
    lip = person.shape[person.model.landmarks[62]]
    teeth = blob(lip + np.array([0, 0, -0.03]), (0.026, 0.007, 0.022), 0.55, 0.7).moved(head)
    linings = [
        replace(m, triangles=m.triangles[:, ::-1].copy()) for m in worn[: len(person.hair.loose)]
    ]
    return [skin, torso, tinted(teeth, np.array([0.6, 0.55, 0.45])), *linings, *worn]


class _Shadows:
    """A depth map from a far lamp, which lies along z after `to_lamp`."""

    def __init__(self, meshes: list[Mesh], to_lamp: Array) -> None:
        self._to_lamp = to_lamp
        self._nearness = np.zeros((_SHADOW_SIZE, _SHADOW_SIZE, 1), np.float32)
        for mesh in meshes:
            rasterise(self._place(mesh.vertices), mesh.triangles, self._nearness)

    def lit(self, vertices: Array, normals: Array) -> Array:
        u, v, nearness = self._place(vertices + 0.002 * normals).T.copy()
        highest = cv2.remap(self._nearness, u[None], v[None], cv2.INTER_LINEAR)[0]
        return np.asarray(np.clip(1 + (nearness - highest) / 0.006, 0, 1))

    def _place(self, vertices: Array) -> Array:
        scale = 1 / _SHADOW_PITCH, -1 / _SHADOW_PITCH, 1
        placed = transform(self._to_lamp, vertices) * scale + (
            _SHADOW_SIZE / 2,
            _SHADOW_SIZE / 2,
            1,
        )
        return np.asarray(placed, np.float32)


@cache
def _sky_directions() -> Array:
    """Evenly over the sphere, on a golden spiral."""
    i = np.arange(_SKY) + 0.5
    z, angle = 1 - 2 * i / _SKY, np.pi * (3 - 5**0.5) * i
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z]
    )


@cache
def _open_sky(model: HeadModel) -> Array:
    """How well each vertex sees each direction: nostrils, ears and the lips' line get less."""
    mesh = Mesh(model.neutral, model.triangles, model.neutral[:, 0])
    lamps = [invert(make_pose(towards(d), (0, 0, -0.1))) for d in _sky_directions()]
    seen = [_Shadows([mesh], lamp).lit(model.neutral, model.normals) for lamp in lamps]
    return np.asarray(0.15 + 0.85 * np.column_stack(seen), np.float32)
