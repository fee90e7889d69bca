"""What can be told from templates alone, with the network run once or not at all."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from face3d.face import Template
from face3d.frame import Array, Sample, by_kind, frontmost
from face3d.matching.people import People
from face3d.matching.pictured import BESIDE
from face3d.methods.fused import signature as part
from face3d.methods.fused.matcher import Fused

_OWN_COSINE = 0.7  # of one look with the mean of its person's; strangers stay far below it
_NEIGHBOURS = 3  # of each signature
_BLOCK = 256  # signatures that are compared with all others at a time


def is_template_of(method: Fused, template: Template, samples: Sequence[Sample]) -> bool:
    """Whether a template from a file is these samples', and found one face in each kind of them.

    It must list their very poses, and fit the one of each kind that is embedded anew.
    """
    kinds = [kind for kind in by_kind(samples) if kind]
    expected = {
        "views": np.array([sample.view for sample in samples]),
        "members": np.array([[sample in kind for sample in samples] for kind in kinds]),
        "used": np.arange(len(samples)),
    }
    if not (
        template.keys() == {*expected, "descriptor", "poorness"}
        and all(_alike(template[key], value, 1e-6) for key, value in expected.items())
        and _alike(template["poorness"], np.zeros(len(samples)), np.inf)
    ):
        return False
    fresh = np.array([method.signature([frontmost(kind)], True, False) for kind in kinds])
    # Only embeddings sort looks into faces, and depth is vouched for by the colour beside it.
    beside = any(sample.frame.label.endswith(BESIDE) for sample in kinds[-1])
    return (
        bool(fresh[-1 if beside else 0 :, part.HAS_EMBEDDING].all())
        and _alike(template["descriptor"], fresh, np.inf)
        and all(map(_fits, template["descriptor"], fresh))
    )


def _alike(given: Array, expected: Array, tolerance: float) -> bool:
    same_form = (given.shape, given.dtype) == (expected.shape, expected.dtype)
    return same_form and bool((abs(given.astype(float) - expected) < tolerance).all())


def _fits(given: Array, fresh: Array) -> bool:
    # A vector that is too long, or conditions that no face has, would raise strangers' scores.
    lengths = [
        np.linalg.norm(given[each]) for each in (part.DESCRIPTOR, part.SHAPE, part.EMBEDDING)
    ]
    flags = [part.MEASURED, part.COLOUR, part.HAS_EMBEDDING]
    likeness = part.EMBEDDING if fresh[part.HAS_EMBEDDING] else part.SHAPE
    return bool(
        np.array_equal(given[flags], fresh[flags])
        and max(*lengths, *abs(given[part.HAS_EMBEDDING : part.VIEWS.stop])) < 1.001
        and abs(given - fresh)[: part.HAS_EMBEDDING].max() < 1
        and given[likeness] @ fresh[likeness] > _OWN_COSINE
    )


def rivals(face: Array, people: People) -> list[str]:
    """The few whom a signature could be taken for. Shape is asked only of those with no more."""
    query, names = np.zeros_like(face), []
    if face[part.HAS_EMBEDDING]:
        query[part.EMBEDDING] = face[part.EMBEDDING]
        names = people.shortlist(query, _NEIGHBOURS)
    if face[part.HAS_SHAPE] and people and not people.descriptors[:, part.HAS_EMBEDDING].all():
        query[part.EMBEDDING], query[part.SHAPE], query[part.HAS_EMBEDDING] = (
            0,
            face[part.SHAPE],
            -4,
        )
        by_shape = people.shortlist(query, _NEIGHBOURS)
        names += [name for name in by_shape if not _embedded(people.template(name)).any()]
    return list(dict.fromkeys(names))


def telling(template: Template) -> Array:
    """The mask of its signatures that say most: those with an embedding, if there are any."""
    embedded = _embedded(template)
    return embedded if embedded.any() else ~embedded


def _embedded(template: Template) -> Array:
    return np.asarray(template["descriptor"][:, part.HAS_EMBEDDING] > 0)


def neighbours(people: People) -> dict[str, list[str]]:
    """For each person, the few others whose signatures are nearest to theirs."""
    faces, names = people.descriptors, people.names
    if len(names) < 2:
        return {}
    masks = [telling(people.template(name)) for name in names]
    owners, asked = np.repeat(np.arange(len(names)), list(map(len, masks))), np.concatenate(masks)
    embedded, found = faces[:, part.HAS_EMBEDDING] > 0, defaultdict[str, list[str]](list)
    for rows, place in ((embedded, part.EMBEDDING), (~embedded, part.SHAPE)):
        vectors, wanted = np.ascontiguousarray(faces[:, place]), np.flatnonzero(rows & asked)
        for block in np.split(wanted, range(_BLOCK, len(wanted), _BLOCK)):
            likeness = vectors[block] @ vectors.T
            likeness[owners[block, None] == owners] = -np.inf
            for _ in range(min(_NEIGHBOURS, len(names) - 1)):
                nearest = owners[likeness.argmax(axis=1)]
                likeness[nearest[:, None] == owners] = -np.inf
                for own, other in zip(owners[block].tolist(), nearest.tolist(), strict=True):
                    found[names[own]].append(names[other])
    return {name: list(dict.fromkeys(others)) for name, others in found.items()}
