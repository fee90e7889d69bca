"""The default method: shortlist by one matrix product, then weigh every cue that there is."""

import hashlib
import logging
import math
from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from face3d import weights
from face3d.face import Candidate
from face3d.frame import Array, Sample
from face3d.matching.embedder import Embedder, load_embedder
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.fused_score import FILE, fused_terms, mark_standing_out, trust
from face3d.matching.matcher import Template
from face3d.matching.people import People
from face3d.matching.score_tables import weigh
from face3d.matching.signature import (
    DESCRIPTOR,
    EMBEDDING,
    HAS_DESCRIPTOR,
    HAS_EMBEDDING,
    HAS_SHAPE,
    SHAPE,
    SQUARE,
    enrolled_signature,
    probe_signature,
)
from face3d.registration.agreement import Agreement
from face3d.registration.pairwise import Prepared, register_samples

logger = logging.getLogger(__name__)

_SHORTLIST = 6
_VERSION = 4  # of the templates
_prepared: WeakKeyDictionary[Sample, Prepared] = WeakKeyDictionary()


class Fused:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.embedder = calibrated_embedder(settings)
        if self.embedder is None:
            _say_what_is_missing()
        digest = hashlib.sha256((self.embedder.key if self.embedder else "").encode())
        for name in ("mean_face.npz", "descriptor.onnx", "whitening.npz", "landmarks.onnx"):
            digest.update((weights.FOLDER / name).read_bytes())
        self.key = f"fused-{_VERSION}-{digest.hexdigest()[:16]}"

    def template(self, samples: Sequence[Sample]) -> Template:
        """Of a person who has both kinds, each probe is compared with its own kind."""
        alike = [sample for sample in samples if not sample.is_photo] or samples
        template = {
            "descriptor": enrolled_signature(alike, self.embedder),
            "views": np.array([sample.view for sample in alike]),
        }
        if any(sample.is_photo for sample in samples):
            from face3d.matching.photo_match import photo_template

            template |= photo_template(samples, self.embedder)
        return template

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        if looks[-1].is_photo:
            from face3d.matching.photo_match import match_photo

            return match_photo(
                max(looks[::-1], key=lambda look: look.view[2]), people, self.embedder
            )
        probe = probe_signature(looks, self.embedder)
        names = people.shortlist(shortlist_query(probe), _SHORTLIST)
        if probe[HAS_DESCRIPTOR] and people.total[HAS_DESCRIPTOR] < people.total[HAS_SHAPE]:
            # Those who were enrolled without intensity can only be found by shape.
            by_shape = np.zeros_like(probe)
            by_shape[SHAPE], by_shape[HAS_DESCRIPTOR] = probe[SHAPE], -2
            names += people.shortlist(by_shape, _SHORTLIST // 2)
        rebuilt = [name for name in dict.fromkeys(names) if "pattern" in people.template(name)]
        found = [
            _candidate(name, probe, looks[-1], people)
            for name in dict.fromkeys(names)
            if name not in rebuilt
        ]
        if rebuilt:
            from face3d.matching.photo_match import match_rebuilt

            return found + match_rebuilt(rebuilt, probe, looks, people)
        return mark_standing_out(found)


def calibrated_embedder(settings: EmbeddingSettings) -> Embedder | None:
    """The scores are calibrated for dlib's network; other kinds serve `embedding_svm` alone."""
    return load_embedder(settings if settings.network == "dlib" else EmbeddingSettings())


def nearest_view(template: Template, look: Sample) -> tuple[int, float]:
    """The place of the sample that was seen most as `look` is, and the angle between them."""
    cosines = template["views"] @ look.view
    return int(cosines.argmax()), math.acos(min(max(float(cosines.max()), -1.0), 1.0))


def ids_by_kind(people: People, name: str) -> tuple[list[int], list[int]]:
    """The gallery ids of a person's ToF samples, and of their photos."""
    ids = np.array(people.sample_ids(name))
    photos = people.template(name).get("photos", np.zeros(len(ids), bool))
    return ids[~photos].tolist(), ids[photos].tolist()


def registered(look: Sample, sample: Sample) -> Agreement:
    for each in (look, sample):
        if each not in _prepared:
            _prepared[each] = Prepared(each)
    return register_samples(_prepared[look], _prepared[sample]).fit


def _candidate(name: str, probe: Array, look: Sample, people: People) -> Candidate:
    template = people.template(name)
    place, angle = nearest_view(template, look)
    person, sample_id = template["descriptor"], ids_by_kind(people, name)[0][place]
    table, terms = fused_terms(
        probe,
        person,
        people.total - person,
        angle,
        lambda: registered(look, people.sample(name, sample_id)),
    )
    cues = weigh(FILE, table, terms)
    cues["conditions"] -= (1 - trust(table, template["views"])) * max(sum(cues.values()), 0.0)
    return Candidate(name, sum(cues.values()), cues, sample_id)


def shortlist_query(probe: Array) -> Array:
    """Its product with a signature is both cosines less about half the embeddings' squared gap."""
    query = np.zeros_like(probe)
    query[DESCRIPTOR], query[SHAPE], query[EMBEDDING] = (
        probe[DESCRIPTOR],
        probe[SHAPE],
        probe[EMBEDDING],
    )
    if probe[HAS_EMBEDDING]:
        query[SQUARE], query[HAS_EMBEDDING] = -0.5, 1.25 - 0.5 * probe[SQUARE]
    return query


@cache
def _say_what_is_missing() -> None:
    logger.warning(
        "dlib's face embedding is not installed, so fewer faces will be named: "
        "run `face3d models fetch`"
    )
