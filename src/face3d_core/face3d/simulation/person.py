"""A simulated person: who they are, what they wear, and how they hold their head."""

from dataclasses import dataclass, replace

import numpy as np

from face3d.frame import Array
from face3d.geometry.mesh import Mesh
from face3d.geometry.rigid import make_pose, transform
from face3d.reconstruction.head_model import SOCKETS_END, HeadModel
from face3d.simulation import props
from face3d.simulation.hair import Hair, random_hair
from face3d.simulation.skin import beard, drawn_features, skin_albedo, step

NECK = np.array([0.0, -0.06, -0.13])  # the head turns about this point
Expression = dict[str, float]

_MOODS: list[Expression] = [
    {"mouthSmile": 0.9, "cheekSquint": 0.5, "eyeSquint": 0.4, "jawOpen": 0.12},
    {"jawOpen": 0.8, "browInnerUp": 0.8, "browOuterUp": 0.8, "eyeWide": 0.7},
    {"browDown": 0.9, "noseSneer": 0.6, "mouthFrown": 0.6, "eyeSquint": 0.5},
    {"jawOpen": 0.3, "mouthFunnel": 0.4, "mouthLowerDown": 0.4},
    {"mouthPucker": 0.7, "cheekPuff": 0.4},
    {"jawOpen": 0.6, "mouthStretch": 0.6, "mouthUpperUp": 0.6, "browDown": 0.6},
    {"mouthPress": 0.7, "mouthFrown": 0.7, "browInnerUp": 0.7, "mouthShrugLower": 0.5},
]


def random_expression(rng: np.random.Generator, strength: float = 1.0) -> Expression:
    """Weights by ICT's names without the side's suffix."""
    amount = strength * rng.uniform(0, 1.1)
    mood = _MOODS[rng.integers(len(_MOODS))]
    eyelids = rng.uniform(0.5, 1) if rng.random() < 0.12 * strength else rng.uniform(0, 0.15)
    return {name: amount * w * rng.uniform(0.6, 1.2) for name, w in mood.items()} | {
        "eyeBlink": eyelids
    }


@dataclass(frozen=True, eq=False)
class Person:
    model: HeadModel
    shape: Array  # the bare head's vertices
    albedo: Array
    beard: Array
    gloss: float
    hair: Hair
    glasses: tuple[Mesh, ...]
    torso: Mesh
    seed: int

    def with_glasses(self, rng: np.random.Generator) -> "Person":
        return replace(self, glasses=props.glasses(self.shape[self.model.landmarks], rng))

    def meshes(self, head: Array, expression: Expression) -> list[Mesh]:
        """The person in body coordinates, with the head at `head_pose(...)`."""
        model, hair = self.model, self.hair
        vertices = self.shape + model.normals * (hair.thickness + 0.005 * self.beard)[:, None]
        vertices += model.expression(expression)
        # The neck follows the head less and less towards the shoulders.
        follows = step(model.neutral[:, 1] + 0.115 + 0.45 * (model.neutral[:, 2] + 0.1), 0.03)
        vertices += follows[:, None] * (transform(head, vertices) - vertices)
        bare = (1 - hair.cover) * (1 - 0.8 * self.beard)
        gloss = self.gloss * bare
        gloss[SOCKETS_END:] = 0.5
        albedo = self.albedo * bare + np.minimum(hair.albedo, 0.3 + hair.cover) * (1 - bare)
        worn = [mesh.moved(head) for mesh in (*hair.loose, *self.glasses)]
        return [Mesh(vertices, model.triangles, albedo, gloss, bare), self.torso, *worn]


def head_pose(rotation: Array) -> Array:
    """Face coordinates to body coordinates, for a head that is turned by `rotation`."""
    return make_pose(rotation, NECK - rotation @ NECK)


def random_person(model: HeadModel, seed: int, features: Array | None = None) -> Person:
    """The same seed gives the same person. `features` replaces the drawn brows, eyes and lips."""
    rng = np.random.default_rng([seed, 1])
    shape = model.shape(rng.standard_normal(len(model.identity)))
    drawn = drawn_features(model, rng)
    person = Person(
        model,
        shape,
        skin_albedo(model, rng, drawn if features is None else features),
        (beard(model, rng) * (rng.random() < 0.3)).astype(np.float32),
        rng.uniform(0.03, 0.3),
        random_hair(model, rng),
        (),
        props.torso(rng),
        seed,
    )
    return person.with_glasses(rng) if rng.random() < 0.15 else person
