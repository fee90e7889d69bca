"""Makes one person of two, if they have one face."""

from face3d.enrolment.identity import Judge
from face3d.errors import Face3dError
from face3d.frame import by_kind
from face3d.gallery.person import Person
from face3d.gallery.store import GalleryChanged
from face3d.pipeline import Pipeline

_TRIES = 20  # to write while others do


class DifferentFaces(Face3dError):
    """Only force merges them."""


def merge(pipeline: Pipeline, name: str, into: str, force: bool = False) -> Person:
    """Give `into` the samples of `name`, and return who that makes."""
    gallery = pipeline.gallery
    if force:
        return gallery.merge(name, into)
    judge = Judge(pipeline)
    for _ in range(_TRIES):
        revision, name, into = gallery.revision, gallery.require(name), gallery.require(into)
        if name != into and not _would_be_named(judge, name, into):
            raise DifferentFaces(
                f"{name} and {into} do not have the same face; force it only if they are one person"
            )
        try:
            return gallery.merge(name, into, expect_revision=revision)
        except GalleryChanged:
            continue
    raise Face3dError("the gallery keeps changing; try again")


def _would_be_named(judge: Judge, name: str, other: str) -> bool:
    """A merge cannot be undone, so it takes the score of a name, not only that of a new look."""
    needed = judge.pipeline.config.decision.needed(1)
    kinds = filter(None, by_kind(list(judge.pipeline.gallery.samples(name).values())))
    return any(fit.score >= needed for kind in kinds for fit in judge.fits(kind, other))
