"""Renders the portraits that the landmark network learns from, and chooses its landmarks."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from tqdm import trange

from face3d.frame import Array, Camera
from face3d.geometry.rigid import FACING_CAMERA, make_pose, transform, turn
from face3d.photos.window import CENTRE, SIDE
from face3d.reconstruction.head_model import HEAD_END, HeadModel
from face3d.simulation.colouring import random_colouring
from face3d.simulation.person import Person, random_expression, random_person
from face3d.simulation.photo import Lighting, Sitter, photograph, random_backdrop
from training.paths import WEIGHTS, WORK
from training.textures import Textures

PARTS, PEOPLE, VIEWS = 12, 1000, 2
SIZE, COVER = 128, 1.3  # pixels, and windows across
_FIRST_SEED = 3_000_000
_EXTRA_PAIRS, _MODES = 18, 12


def choose_vertices(model: HeadModel) -> tuple[Array, Array]:
    """The usual 68 and pairs that fill the gaps from ear to ear; and each one's mirror image."""
    x, y, z = model.neutral[:HEAD_END].T
    side = np.flatnonzero(
        (x > 0.008) & (y < 0.09) & (y > -0.085) & (z > -0.125 - 0.5 * np.minimum(y + 0.02, 0))
    )
    chosen, tree = list(model.landmarks), KDTree(model.neutral[:HEAD_END])
    for _ in range(_EXTRA_PAIRS):
        far = side[KDTree(model.neutral[chosen]).query(model.neutral[side])[0].argmax()]
        chosen += [far, tree.query(model.neutral[far] * (-1, 1, 1))[1]]
    points = model.neutral[chosen]
    return np.array(chosen), KDTree(points).query(points * (-1, 1, 1))[1]


def write_landmarks(model: HeadModel, vertices: Array, mirror: Array) -> None:
    """Where the landmarks lie on the mean face, and the main ways in which they move."""
    rng = np.random.default_rng(0)
    heads = [
        model.shape(rng.standard_normal(100)) + model.expression(random_expression(rng, 0.8))
        for _ in range(600)
    ]
    offsets = (np.array(heads) - model.neutral)[:, vertices].reshape(len(heads), -1)
    _, sizes, modes = np.linalg.svd(offsets / np.sqrt(len(heads)), full_matrices=False)
    np.savez_compressed(
        WEIGHTS / "landmarks.npz",
        vertices=vertices,
        mirror=mirror,
        points=model.neutral[vertices],
        modes=(sizes[:, None] * modes)[:_MODES].reshape(_MODES, -1, 3).astype(np.float32),
    )


def varied_person(textures: Textures, seed: int) -> Person:
    rng, model = np.random.default_rng([seed, 12]), textures.model
    person = random_person(model, seed, textures.features(seed) if rng.random() < 0.6 else None)
    if rng.random() < 0.3:
        cropped = 0.2 * rng.random() * person.hair.thickness
        cover = person.hair.cover * rng.uniform(0, 1) * (np.abs(model.neutral[:, 0]) < 0.08)
        person = replace(
            person, hair=replace(person.hair, thickness=cropped, cover=cover, loose=())
        )
    shape = model.neutral + np.float32(rng.uniform(1, 1.3)) * (person.shape - model.neutral)
    return replace(person, shape=shape, beard=person.beard * np.float32(rng.random() < 0.6))


def render(person: Person, seed: int, vertices: Array) -> tuple[Array, Array]:
    rng = np.random.default_rng([seed, 13])
    yaw, distance = rng.uniform(-100, 100), np.exp(rng.uniform(np.log(0.3), np.log(2.0)))
    rotation = FACING_CAMERA @ turn(0, rng.normal(0, 10)) @ turn(yaw, rng.normal(0, 8))
    pose = make_pose(rotation, (0, 0, distance) - rotation @ CENTRE)
    focal = SIZE / (COVER * SIDE) * distance
    lens = Camera(focal, focal, (SIZE - 1) / 2, (SIZE - 1) / 2)
    expression = random_expression(rng, rng.choice([0.15, 1.0]))
    if rng.random() < 0.15:
        smile = {"mouthSmile": 1.0, "cheekSquint": 0.6, "mouthUpperUp": 0.4, "mouthLowerDown": 0.4}
        expression = {name: weight * rng.uniform(0.4, 1.1) for name, weight in smile.items()}
    neck = turn(yaw * rng.uniform(0, 0.6), rng.normal(0, 6))
    sitter = Sitter(person, random_colouring(person, seed), pose, neck, expression)
    picture = photograph(sitter, lens, random_backdrop(rng, SIZE, SIZE), Lighting.random(rng), rng)
    points = (person.shape + person.model.expression(expression))[vertices]
    return picture, lens.project(transform(pose, points))


def main() -> None:
    textures = Textures.load()
    vertices, mirror = choose_vertices(textures.model)
    write_landmarks(textures.model, vertices, mirror)
    WORK.mkdir(parents=True, exist_ok=True)
    for part in trange(PARTS):
        if not (path := WORK / f"portraits_{part}.npz").exists():
            rows = []
            for seed in _FIRST_SEED + part * PEOPLE + np.arange(PEOPLE):
                person = varied_person(textures, seed)
                rows += [render(person, VIEWS * seed + view, vertices) for view in range(VIEWS)]
            pictures, points = map(np.array, zip(*rows, strict=True))
            np.savez(path, pictures=pictures, points=points.astype(np.float32))


if __name__ == "__main__":
    main()
