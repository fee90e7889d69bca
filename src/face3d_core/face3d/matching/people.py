"""The gallery as a method sees it: a descriptor for everyone, and templates on demand."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache

import numpy as np

from face3d.face import Candidate, Template
from face3d.files import checksum
from face3d.frame import Array, Sample, by_kind
from face3d.gallery.store import Gallery
from face3d.matching.chip import pixels_of
from face3d.matching.matcher import Matcher
from face3d.matching.quality import flaw_of, poorness
from face3d.models import weights
from face3d.photos.sample import draped

logger = logging.getLogger(__name__)

_KEPT_TEMPLATES, _KEPT_SAMPLES = 128, 64  # in memory; the rest wait in the gallery
_MANY = 100  # templates to make, which take ten seconds or more
Described = tuple[Template, list[int]]  # and the gallery ids of the samples that it was made from


class PersonGone(Exception):
    """Someone was removed while a face was being compared with them."""


class People:
    """Who was enrolled at one moment. It never changes: `refreshed` gives its successor."""

    def __init__(
        self,
        gallery: Gallery,
        matcher: Matcher,
        before: "People | None" = None,
        held: Mapping[int, Described] | None = None,
    ) -> None:
        """What is `held` under a person's stamp goes before the gallery's cache."""
        self._gallery, self._matcher = gallery, matcher
        self.revision = gallery.revision  # read first, so that a change meanwhile is noticed later
        self.stamps = stamps = gallery.stamps()
        self._held = held = held or {}
        self._load: Callable[[str], Described] = lru_cache(_KEPT_TEMPLATES)(
            lambda name: held.get(stamps[name]) or describe(gallery, matcher, name)
        )
        self.sample: Callable[[str, int], Sample] = lru_cache(_KEPT_SAMPLES)(
            lambda name, sample_id: _load_sample(gallery, name, sample_id)
        )
        rows = (
            gallery.descriptors(template_key(matcher))
            if before is None
            else before._unchanged(stamps)
        )
        if (missing := sum(n not in rows and s not in held for n, s in stamps.items())) >= _MANY:
            logger.warning("describing %d people for this method, which takes a while", missing)
        self.names: list[str] = []
        width = 0
        for name, stamp in stamps.items():
            with suppress(PersonGone):
                # The cache keeps descriptors flat, so one whole template has to give their width.
                if name not in rows or stamp in held or not width:
                    rows[name] = self.template(name)["descriptor"]
                    width = rows[name].shape[-1]
                self.names.append(name)
        own = [rows[name].reshape(-1, width) for name in self.names]
        self.descriptors: Array = np.concatenate([np.zeros((0, width), np.float32), *own])
        self._owners = np.repeat(np.arange(len(own)), [len(each) for each in own]).astype(int)
        self.total: Array = self.descriptors.sum(axis=0, dtype=np.float64)  # of the whole gallery

    def __len__(self) -> int:
        return len(self.names)

    def refreshed(self) -> "People":
        if self._gallery.revision == self.revision:
            return self
        return People(self._gallery, self._matcher, self, self._held)

    def only(self, name: str) -> "People":
        """The same gallery, in which `name` is the only candidate."""
        one = copy(self)
        one.descriptors = self.descriptors[self._owners == self.names.index(name)]
        one.names, one._owners = [name], np.zeros(len(one.descriptors), int)
        return one

    def shortlist(self, descriptor: Array, count: int) -> list[str]:
        """The people whose descriptors have the largest product with this one, largest first."""
        if not self.names:
            return []
        # Reading a large gallery's descriptors takes the time, so leading zeros are skipped.
        start = int((descriptor != 0).argmax())
        distance = -(self.descriptors[:, start:] @ descriptor[start:].astype(np.float32))
        best = np.argpartition(distance, min(count, len(distance)) - 1)[:count]
        owners = self._owners[best[np.argsort(distance[best], kind="stable")]]
        return [self.names[owner] for owner in dict.fromkeys(owners.tolist())]

    def template(self, name: str) -> Template:
        return self._load(name)[0]

    def sample_ids(self, name: str) -> list[int]:
        """Gallery ids of the samples that the template was made from, in their order."""
        return self._load(name)[1]

    def poorness(self, candidate: Candidate) -> float:
        """Of the sample that a candidate was matched by."""
        template, ids = self._load(candidate.name)
        return float(template["poorness"][ids.index(candidate.sample or ids[0])])

    def _unchanged(self, stamps: dict[str, int]) -> dict[str, Array]:
        ends = np.searchsorted(self._owners, np.arange(len(self) + 1)).tolist()
        return {
            name: self.descriptors[ends[i] : ends[i + 1]]
            for i, name in enumerate(self.names)
            if stamps.get(name) == self.stamps[name]
        }


def template_key(matcher: Matcher) -> str:
    return f"{matcher.key}-{_quality_key()}"


def make_template(matcher: Matcher, samples: Sequence[Sample]) -> Template:
    """A gallery may hold poor looks. They would blur a person's good ones and attract strangers."""
    usable = {s for kind in by_kind(samples) for s in [s for s in kind if not flaw_of(s)] or kind}
    used = [place for place, sample in enumerate(samples) if sample in usable]
    return matcher.template([draped(samples[place]) for place in used]) | {
        "used": np.array(used),
        "poorness": np.array([poorness(samples[place]) for place in used]),
    }


@cache
def _quality_key() -> str:
    return f"{checksum(weights.FOLDER / 'quality.onnx'):08x}"


def describe(gallery: Gallery, matcher: Matcher, name: str, draft: bool = False) -> Described:
    """From the gallery's cache, or else made and cached. A `draft` is made from one sample."""
    ids = gallery.sample_ids(name)
    template = gallery.template(template_key(matcher), name)
    if template is None or not ids or ids != gallery.sample_ids(name):
        if not (samples := gallery.samples(name)):
            raise PersonGone(name)
        ids = list(samples)
        if draft:
            ids = [max(ids, key=lambda i: (pixels_of(samples[i]) is not None, samples[i].view[2]))]
        template = make_template(matcher, [samples[i] for i in ids])
        if len(ids) == len(samples):
            gallery.store_template(template_key(matcher), name, template, ids)
    return template, [ids[place] for place in template["used"]]


def describe_added(
    gallery: Gallery, matcher: Matcher, name: str, samples: Sequence[Sample], ids: list[int]
) -> None:
    """Cache the template of someone who has only these samples, while they are embedded."""
    if ids == gallery.sample_ids(name):
        gallery.store_template(template_key(matcher), name, make_template(matcher, samples), ids)


def _load_sample(gallery: Gallery, name: str, sample_id: int) -> Sample:
    if (sample := gallery.samples(name, only=sample_id).get(sample_id)) is None:
        raise PersonGone(name)
    return sample
