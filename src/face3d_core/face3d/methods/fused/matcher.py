"""The default method: shortlist by one matrix product, then weigh every cue that there is."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from face3d.config.embedding import EmbeddingSettings
from face3d.face import Candidate, Template
from face3d.frame import Array, Sample, by_kind, frontmost
from face3d.matching.grouping import Groups, merged
from face3d.matching.people import People
from face3d.matching.pictured import clearest
from face3d.methods.fused import signature as part
from face3d.methods.fused.comparison import compare
from face3d.methods.fused.look_alikes import Fit, cautious
from face3d.methods.fused.network import load_network
from face3d.methods.fused.signature import FEW, Signer
from face3d.models import weights
from face3d.registration.agreement import Agreement
from face3d.registration.pairwise import Prepared, register_samples

_SHORTLIST = 8
_VERSION = 7  # of the templates
# Scores, beyond the log of the gallery's size, at which a second embedding, of the mirror image,
# may change the answer.
_IN_DOUBT = -2.0, 7.0
_IN_DOUBT_ON_A_TRACK = 1.5, 7.0  # where a low score will soon be checked again anyway
_SAME_LOOK = 0.0  # the score from which two of a person's samples are matched as one
_prepared: WeakKeyDictionary[Sample, Prepared] = WeakKeyDictionary()


class _KnownLook(NamedTuple):
    name: str
    signature: Array
    others: Array  # the sum of everyone else's signatures
    sample: int  # the id of its sample that is nearest in view


class Fused:
    def __init__(self, settings: EmbeddingSettings) -> None:
        self.embedder, self.table = load_network(settings)
        self._sign = Signer(self.embedder)
        digest = hashlib.sha256((self.embedder.key if self.embedder else "").encode())
        for values in (self.table.means, self.table.strengths, self.table.directions):
            digest.update(values.tobytes())
        for name in ("mean_face.npz", "descriptor.onnx", "landmarks.onnx"):
            digest.update((weights.FOLDER / name).read_bytes())
        self.key = f"fused-{_VERSION}-{digest.hexdigest()[:16]}"

    def picture(self, look: Sample) -> Sample:
        return clearest(look)

    def template(self, samples: Sequence[Sample]) -> Template:
        """A signature for each kind of camera, and for each look that is unlike the others."""
        groups: list[list[Sample]] = []
        for kind in filter(None, by_kind(samples)):
            if self.signature(kind, shape=False)[part.HAS_EMBEDDING]:
                groups += self.grouped([[sample] for sample in kind], _SAME_LOOK, len(kind) > FEW)
            else:
                groups.append(kind)
        return {
            "descriptor": np.array([self.signature(group) for group in groups]),
            "members": np.array([[sample in group for sample in samples] for group in groups]),
            "views": np.array([sample.view for sample in samples]),
        }

    def match(self, looks: Sequence[Sample], people: People) -> list[Candidate]:
        """The newest look counts. Along a track, the pipeline blends checks over time."""
        look, shape = looks[-1], _some_lack_an_embedding(people)
        found = self.candidates(self.signature([look], True, shape), look, people)
        best = max((each.score for each in found), default=-math.inf)
        chances = math.log(max(len(people.stamps), 1))
        least, most = _IN_DOUBT if len(looks) == 1 else _IN_DOUBT_ON_A_TRACK
        if max(chances + least, 0) < best < chances + most:
            return self.candidates(self.signature([look], False, shape), look, people)
        return found

    def match_all(self, samples: Sequence[Sample], people: People) -> list[Candidate]:
        """As `match`, for all that an enrolment has from one kind of camera."""
        probe = self.signature(samples, shape=_some_lack_an_embedding(people))
        return self.candidates(probe, frontmost(samples), people)

    def grouped(self, groups: Groups, needed: float, quick: bool = False) -> list[list[Sample]]:
        """`groups` of looks, joined wherever they agree by a score of `needed`."""
        sign = cache(lambda group: self.signature(group, quick))
        return merged(groups, lambda first, others: self._agreement(first, others, sign), needed)

    def agreement(self, first: Sequence[Sample], others: Groups) -> Array:
        """The score between one group of looks and each of `others`, with no gallery to go by."""
        return self._agreement(first, others, self.signature)

    def signature(
        self, samples: Sequence[Sample], quick: bool = False, shape: bool = True
    ) -> Array:
        """See `Signer`."""
        return self.table.normalised(self._sign(samples, quick, shape))

    def _agreement(
        self, first: Sequence[Sample], others: Groups, sign: Callable[[tuple[Sample, ...]], Array]
    ) -> Array:
        def register(row: int) -> Agreement:
            return registered(
                *max(product(first, others[row]), key=lambda p: p[0].view @ p[1].view)
            )

        faces = np.array([sign(tuple(group)) for group in others])
        cues = self.weigh(sign(tuple(first)), faces, 0 * faces, register)
        return np.array([sum(each.values()) if each else -math.inf for each in cues])

    def candidates(
        self, probe: Array, look: Sample, people: People, names: Sequence[str] | None = None
    ) -> list[Candidate]:
        """For the signature `probe` of `look`: the people `names`, or else the likeliest."""

        def by_shape(name: str) -> float:
            shape = self.signature([look], quick=True)
            shape[part.HAS_EMBEDDING] = 0
            return sum(fit.candidate.score for fit in self._fits(shape, look, people, [name]))

        names = _shortlist(probe, people) if names is None else names
        fits = self._fits(probe, look, people, names)
        return cautious(fits, len(people), probe, self.table.sharp, by_shape)

    def _fits(self, probe: Array, look: Sample, people: People, names: Sequence[str]) -> list[Fit]:
        if not (known := [each for name in names for each in _looks(name, probe, look, people)]):
            return []
        ways = self.weigh(
            probe,
            np.array([each.signature for each in known]),
            np.array([each.others for each in known]),
            lambda row: registered(look, people.sample(known[row].name, known[row].sample)),
        )
        by_name = defaultdict(list)
        for each, cues in zip(known, ways, strict=True):
            if cues:
                by_name[each.name].append((cues, each))
        found = []
        for name, own in by_name.items():
            cues, best = max(own, key=lambda way: sum(way[0].values()))
            cues["conditions"] -= math.log(len(own))  # each look is a chance for a stranger
            found.append(
                Fit(Candidate(name, sum(cues.values()), cues, best.sample), best.signature)
            )
        return found

    def weigh(
        self, probe: Array, faces: Array, others: Array, register: Callable[[int], Agreement]
    ) -> list[dict[str, float]]:
        """For each of `faces`, the parts of its score; none if nothing could be compared."""
        pairs = compare(probe, faces, others, register)
        cues = self.table.cues(pairs, verified=bool(probe[part.MEASURED]))
        rows = np.column_stack(list(cues.values()))
        rows[np.isnan(pairs.likeness).all(axis=1)] = np.nan
        return [
            {name: value for name, value in zip(cues, row, strict=True) if not math.isnan(value)}
            for row in rows.tolist()
        ]


def registered(look: Sample, sample: Sample) -> Agreement:
    for each in (look, sample):
        if each not in _prepared:
            _prepared[each] = Prepared(each)
    return register_samples(_prepared[look], _prepared[sample]).fit


def _shortlist(probe: Array, people: People) -> list[str]:
    query = np.zeros_like(probe)
    query[part.DESCRIPTOR.start :] = probe[part.DESCRIPTOR.start :]
    if not probe[part.HAS_EMBEDDING]:
        return people.shortlist(query, _SHORTLIST)
    by_depth = query.copy()
    query[part.DESCRIPTOR.start : part.SHAPE.stop] = 0
    names = people.shortlist(query, _SHORTLIST)
    if probe[part.HAS_SHAPE] and _some_lack_an_embedding(people):
        # Those who were enrolled without intensity can only be found by shape.
        by_depth[part.EMBEDDING], by_depth[part.HAS_EMBEDDING] = 0, -4
        names += people.shortlist(by_depth, _SHORTLIST // 2)
    return list(dict.fromkeys(names))


def _some_lack_an_embedding(people: People) -> bool:
    return bool(people) and bool(people.total[part.HAS_EMBEDDING] < len(people.descriptors) - 0.5)


def _looks(name: str, probe: Array, look: Sample, people: People) -> list[_KnownLook]:
    """Those of a person that `probe`, the signature of `look`, is to be compared with."""
    template, ids = people.template(name), people.sample_ids(name)
    faces, members = template["descriptor"], template["members"]
    others = people.total - faces.sum(axis=0)
    # Shape alone must never overrule an embedding that speaks against the person.
    if (embedded := faces[:, part.HAS_EMBEDDING] * probe[part.HAS_EMBEDDING] > 0).any():
        faces, members = faces[embedded], members[embedded]
    nearest = np.where(members, template["views"] @ look.view, -2).argmax(axis=1)
    return [_KnownLook(name, face, others, ids[n]) for face, n in zip(faces, nearest, strict=True)]
