"""The checks that keep one person's face from being stored under another's name.

Every method reads the same gallery, so the checks always use the most accurate one.
"""

import logging
from collections.abc import Sequence

from face3d.errors import Face3dError
from face3d.frame import Sample
from face3d.gallery.names import clean_name
from face3d.gallery.store import Gallery, GalleryChanged
from face3d.matching.fused import Fused
from face3d.matching.people import People
from face3d.pipeline import Pipeline
from face3d.registration.rigid import view_angles

logger = logging.getLogger(__name__)

_AGREES, _DISAGREES = 2.0, -4.0  # scores between looks that were offered as one person
_MOST_IN_DOUBT = 1 / 3  # of the looks
_SIDE_VIEW = 40.0  # degrees
_TRIES = 20  # to write while others do


def store(
    pipeline: Pipeline, name: str, samples: Sequence[Sample], replace: bool, force: bool
) -> int:
    """Add one person's samples, unless they are not `name`'s face or it has another name."""
    name, gallery = clean_name(name), pipeline.gallery
    judge = _judge(pipeline)
    kinds = [kind for kind in by_kind(samples) if kind]
    if len(kinds) > 1:
        with Gallery.in_memory() as scratch:
            scratch.add(name, kinds[1])
            if not _agrees(Pipeline(scratch, judge.config), kinds[0], name):
                raise Face3dError("the photos and the depth frames may not show the same person")
    for _ in range(_TRIES):
        revision, known = gallery.revision, gallery.resolve(name)
        for kind in kinds:
            if known is not None and not replace and not _agrees(judge, kind, known):
                raise Face3dError(
                    f"this face does not agree with the one enrolled as {known}; "
                    "use another name, or replace theirs"
                )
            if not force:
                _refuse_another_name(judge, kind, known)
        try:
            gallery.add(name, samples, replace, expect_revision=revision)
        except GalleryChanged:
            continue
        return len(samples)
    raise Face3dError("the gallery keeps changing; try again")


def one_person(
    pipeline: Pipeline, groups: Sequence[Sequence[Sample]], sizes: Sequence[int]
) -> list[Sample]:
    """The samples that are surely one person's, from `groups` that each show a single face.

    `sizes` says how many frames each group stands for.
    """
    order = sorted(range(len(groups)), key=lambda i: (-sizes[i], min(map(turned_away, groups[i]))))
    sure, scores = list(groups[order[0]]), dict.fromkeys(order[1:], 0.0)
    matcher = (
        pipeline.matcher
        if isinstance(pipeline.matcher, Fused)
        else Fused(pipeline.config.embedding)
    )
    # A profile may agree with the front view only by way of a look in between.
    while scores:
        with Gallery.in_memory() as gallery:
            gallery.add("first", sure)
            people = People(gallery, matcher)
            fits = {i: matcher.match(groups[i][:5], people)[0] for i in scores}
        scores = {i: fit.score for i, fit in fits.items()}
        # Without the embedding, a face seldom scores much against a single look at itself.
        agreed = [i for i, fit in fits.items() if fit.score >= _AGREES * ("embedding" in fit.cues)]
        if not agreed:
            break
        for i in agreed:
            sure += groups[i]
            del scores[i]
    doubtful = sum(sizes[i] for i in scores)
    # A lone side view can score badly against its own person, so it is only left out.
    fronts = [i for i in scores if min(map(turned_away, groups[i])) < _SIDE_VIEW]
    if doubtful > _MOST_IN_DOUBT * sum(sizes) or any(scores[i] < _DISAGREES for i in fronts):
        raise Face3dError("the frames do not all show the same person")
    if doubtful:
        logger.warning("left out %d frames that may not show the same person", doubtful)
    return sure


def by_kind(samples: Sequence[Sample]) -> tuple[list[Sample], list[Sample]]:
    """The ToF samples, and the photos."""
    return [s for s in samples if not s.is_photo], [s for s in samples if s.is_photo]


def turned_away(sample: Sample) -> float:
    """Degrees from a front view, about."""
    return sum(map(abs, view_angles(sample.pose)))


def _agrees(judge: Pipeline, samples: Sequence[Sample], name: str) -> bool:
    fit = judge.match(_fronts(samples), name)
    return bool(fit) and fit[0].score >= judge.config.decision.threshold


def _refuse_another_name(judge: Pipeline, samples: Sequence[Sample], own: str | None) -> None:
    for other in judge.match(_fronts(samples)):
        if other.name != own and other.score >= judge.config.decision.needed(len(judge.people)):
            raise Face3dError(
                f"this face is already enrolled as {other.name}; "
                "force it only for a twin or a double"
            )


def _fronts(samples: Sequence[Sample]) -> list[Sample]:
    return sorted(samples, key=turned_away)[:5]


def _judge(pipeline: Pipeline) -> Pipeline:
    if isinstance(pipeline.matcher, Fused):
        return pipeline
    return Pipeline(pipeline.gallery, pipeline.config.model_copy(update={"method": "fused"}))
