"""Which visits show the same face, so that people are counted and labelled, and not visits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from face3d.config import Config
from face3d.face import Face
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.pipeline import Pipeline

_LOOKS = 3
_MOST_SAMPLES = 9  # that stand for a group
_AHEAD = math.cos(math.radians(40))  # from further aside, a face may not fit its own front view


@dataclass(frozen=True)
class Groups:
    of: dict[str, str]  # for each visit, the clearest one that surely shows the same face
    distinct: set[str]  # those of the clearest ones that surely show different people


def usable(face: Face | None) -> list[Sample]:
    """The look at `face`, unless depth leaves it open that it is a picture."""
    return [face.sample] if face and (face.verified or face.sample.is_photo) else []


def clearest(looks: Sequence[Sample]) -> list[Sample]:
    """The few that stand for a visit, best first."""
    return sorted(looks, key=_clarity, reverse=True)[:_LOOKS]


def group_by_face(looks: Mapping[str, Sequence[Sample]], config: Config) -> Groups:
    """Enrols the visits one by one, clearest first, unless they are recognised.

    It uses the default method and decision, since `config`'s own may be what is being tuned.
    """
    default = Config()
    config = config.model_copy(update={"method": default.method, "decision": default.decision})
    groups = Groups({visit: visit for visit in looks}, set())
    seen = sorted(filter(looks.get, looks), key=lambda visit: -_clarity(looks[visit][0]))
    founders: list[str] = []  # each is enrolled under its place in this list
    with Gallery.in_memory() as gallery:
        pipeline = Pipeline(gallery, config)
        for visit in seen:
            best = next(iter(pipeline.match(looks[visit][::-1])), None)
            if best and best.score >= config.decision.needed(len(founders)):
                groups.of[visit] = founders[int(best.name)]
                if len(gallery.sample_ids(best.name)) < _MOST_SAMPLES:
                    gallery.add(best.name, looks[visit][:1])
                continue
            fits_nobody = best.score < 0 if best else not founders
            if fits_nobody and max(look.view[2] for look in looks[visit]) > _AHEAD:
                groups.distinct.add(visit)
            gallery.add(str(len(founders)), looks[visit])
            founders.append(visit)
    return groups


def _clarity(look: Sample) -> float:
    return float(look.view[2] ** 3 / look.pixel_size)
