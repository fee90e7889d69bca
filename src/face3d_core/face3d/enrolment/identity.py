"""The checks that keep one person's face from being stored under another's name."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.face import Candidate
from face3d.frame import Sample, by_kind
from face3d.gallery.expiry import NEVER, describe
from face3d.gallery.names import clean_name
from face3d.gallery.store import Gallery, GalleryChanged
from face3d.geometry.rigid import view_angles
from face3d.matching.people import describe_added
from face3d.matching.pictured import BESIDE, clearest, storable
from face3d.matching.quality import poorness
from face3d.methods.fused.matcher import Fused
from face3d.pipeline import Pipeline

logger = logging.getLogger(__name__)

_AGREES, _DISAGREES = 0.8, -4.0  # scores between looks that were offered as one person
_MOST_IN_DOUBT = 1 / 3  # of the looks
_SIDE_VIEW = 40.0  # degrees
_TRIES = 20  # to write while others do


class Judge:
    """Every method reads the same gallery, so the checks always use the most accurate one."""

    def __init__(self, pipeline: Pipeline) -> None:
        if not isinstance(pipeline.matcher, Fused):
            pipeline = Pipeline(pipeline.gallery, judging(pipeline.config))
        assert isinstance(pipeline.matcher, Fused)
        self.pipeline, self.method = pipeline, pipeline.matcher
        self.threshold = pipeline.config.decision.threshold

    def fits(self, samples: Sequence[Sample], name: str | None = None) -> list[Candidate]:
        """Who these samples from one kind of camera may be; or how well they fit `name`."""
        poor = min(poorness(clearest(sample)) for sample in samples)
        return self.pipeline.ranked(
            lambda people: self.method.match_all(samples, people), poor, name
        )

    def agrees(self, samples: Sequence[Sample], name: str) -> bool:
        return any(fit.score >= self.threshold for fit in self.fits(samples, name))


def judging(config: Config) -> Config:
    """The settings of the checks. Another method's network may have no score table."""
    return config if config.method == "fused" else Config(decision=config.decision)


def store(
    judge: Judge,
    name: str,
    samples: Sequence[Sample],
    replace: bool,
    force: bool,
    spoken: str | None = None,
    expires: datetime | None = None,
    person_id: str | None = None,
) -> tuple[int, list[str]]:
    """Add one person's samples, unless they are not `name`'s face or it has another name.

    It returns how many were stored, and what the user should know about what was done.
    """
    name, gallery = clean_name(name), judge.pipeline.gallery
    kinds = [kind for kind in by_kind(samples) if kind]
    # A picture that was taken beside the depth needs no proof that it shows the same face.
    apart = len(kinds) > 1 and not any(photo.frame.label.endswith(BESIDE) for photo in kinds[1])
    if apart and judge.method.agreement(kinds[0], kinds[1:])[0] < judge.threshold:
        raise Face3dError("the photos and the depth frames may not show the same person")
    kept = storable(samples)
    for _ in range(_TRIES):
        revision, known = gallery.revision, gallery.resolve(name)
        agreed = (judge.agrees(kind, known) for kind in kinds if known is not None)
        differs = known is not None and not (all(agreed) if apart else any(agreed))
        if differs and not (replace or force):
            raise Face3dError(
                f"this face does not agree with the one enrolled as {known}; use another name, "
                "replace theirs, or force it as a new look of theirs"
            )
        for kind in () if force else kinds:
            _refuse_another_name(judge, kind, known)
        try:
            ids = gallery.add(name, kept, replace, revision, spoken, expires, person_id)
        except GalleryChanged:
            continue
        describe_added(gallery, judge.method, name, kept, ids)
        erased = f"the face that {known} had before was a different one, and is now erased"
        added = f"this face is unlike {known}'s so far, and is kept as another look"
        return len(ids), [erased if replace else added] * differs + _stay(gallery, name, expires)
    raise Face3dError("the gallery keeps changing; try again")


def one_person(
    method: Fused, groups: Sequence[Sequence[Sample]], sizes: Sequence[int]
) -> list[Sample]:
    """The samples that are surely one person's, from `groups` that each show a single face.

    `sizes` says how many frames each group stands for.
    """
    frames = {group[0]: size for group, size in zip(groups, sizes, strict=True)}
    sure, *rest = sorted(
        method.grouped(groups, _AGREES),
        key=lambda face: -sum(frames.get(sample, 0) for sample in face),
    )
    doubtful = sum(frames.get(sample, 0) for face in rest for sample in face)
    # A lone side view can score badly against its own person, so it is only left out.
    fronts = [face for face in rest if min(map(turned_away, face)) < _SIDE_VIEW]
    if doubtful > _MOST_IN_DOUBT * sum(sizes) or (
        fronts and np.min(method.agreement(sure, fronts)) < _DISAGREES
    ):
        raise Face3dError("the frames do not all show the same person")
    if doubtful:
        logger.warning("left out %d frames that may not show the same person", doubtful)
    return sure


def same_person(method: Fused, photos: Sequence[Sample]) -> list[Sample]:
    """Those of the person whom most of them show. The rest are named in warnings."""
    if len(photos) < 2:
        return list(photos)
    if method.embedder is None:
        raise Face3dError("photos are compared by a face embedding: run `face3d models fetch`")
    kept = max(method.grouped([[photo] for photo in photos], _AGREES), key=len)
    odd = [photo.frame.label for photo in photos if photo not in kept]
    if len(odd) >= len(kept):
        raise Face3dError(
            f"the photos do not show one person, or are from views too far apart to tell: "
            f"{odd[0]} does not agree with {kept[0].frame.label}"
        )
    for label in odd:
        logger.warning("left out %s: it seems to show someone else", label)
    return [photo for photo in photos if photo in kept]


def turned_away(sample: Sample) -> float:
    """Degrees from a front view, about."""
    return sum(map(abs, view_angles(sample.pose)))


def _stay(gallery: Gallery, name: str, asked: datetime | None) -> list[str]:
    """Adding looks never shortens a stay, which whoever asked for that must be told."""
    if asked is None or asked.year == NEVER.year or (person := gallery.person(name)) is None:
        return []
    longer = person.expires is None or person.expires > asked.astimezone() + timedelta(seconds=1)
    return [f"{person.name} keeps the expiry that they had: {describe(person.expires)}"] * longer


def _refuse_another_name(judge: Judge, samples: Sequence[Sample], own: str | None) -> None:
    needed = judge.pipeline.config.decision.needed(len(judge.pipeline.people))
    for other in judge.fits(samples):
        if other.name != own and other.score >= needed:
            raise Face3dError(
                f"this face is already enrolled as {other.name}; "
                "force it only for a twin or a double"
            )
