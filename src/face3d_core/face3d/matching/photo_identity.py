"""Which of some photos, offered as one person's, are that person."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array, Sample
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.fused import calibrated_embedder
from face3d.matching.photo_look import PhotoLook, photo_look
from face3d.matching.photo_score import Pairing, album_terms, best_cues, pair_with

logger = logging.getLogger(__name__)

# The score at which two photos agree. A profile seldom scores much against another view, nor does
# any photo without the embedding.
_AGREES, _WEAKLY_AGREES = 1.5, 0.3
_NEAR = 0.35  # radians; a pair of views that is this much further apart counts e times less


def same_person(samples: Sequence[Sample], settings: EmbeddingSettings) -> list[Sample]:
    """Those of the person whom most of them show. The rest are named in warnings."""
    if len(samples) < 2:
        return list(samples)
    embedder = calibrated_embedder(settings)
    kept = largest_group([photo_look(sample, embedder) for sample in samples])
    odd = [sample.frame.label for i, sample in enumerate(samples) if i not in kept]
    if len(odd) >= len(kept):
        theirs = samples[kept[0]].frame.label
        raise Face3dError(
            f"the photos do not show one person, or are from views too far apart to tell: "
            f"{odd[0]} does not agree with {theirs}"
        )
    for label in odd:
        logger.warning("left out %s: it seems to show someone else", label)
    return [samples[i] for i in kept]


def largest_group(looks: Sequence[PhotoLook]) -> list[int]:
    """Groups merge while they agree, so a profile joins the front by way of the views between."""
    scores, shares = np.zeros((2, len(looks), len(looks)))
    for a, b in combinations(range(len(looks)), 2):
        pairing = pair_with(looks[a], [looks[b]])
        scores[a, b] = scores[b, a] = _lead(looks[a], pairing)
        shares[a, b] = shares[b, a] = np.exp(-pairing.angle / _NEAR)
    members = np.eye(len(looks))  # groups x looks
    while len(members) > 1:
        agreement: Array = (members @ (scores * shares) @ members.T) / (
            members @ shares @ members.T + 1e-12
        )
        np.fill_diagonal(agreement, -np.inf)
        first, second = np.unravel_index(agreement.argmax(), agreement.shape)
        if agreement[first, second] < 0:
            break
        members[first] += members[second]
        members = np.delete(members, second, axis=0)
    return [int(i) for i in np.flatnonzero(max(members, key=np.sum))]


def _lead(look: PhotoLook, pairing: Pairing) -> float:
    """Above 0 if the two agree."""
    if not (ways := album_terms(look, pairing)):
        return -_AGREES
    cues = best_cues(ways)
    weak = pairing.kind == "profile" or "embedding" not in cues
    return sum(cues.values()) - (_WEAKLY_AGREES if weak else _AGREES)
