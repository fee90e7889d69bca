"""Sorts out the photos that one person's face can be rebuilt from, and names the others."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from face3d.config import Config
from face3d.enrolment.hints import Hint, main_obstacle, obstacle
from face3d.enrolment.identity import judging, same_person
from face3d.errors import Face3dError
from face3d.frame import Frame, Sample
from face3d.methods.fused.matcher import Fused
from face3d.photos.sample import draped, photo_look
from face3d.photos.shapes import PhotoFace
from face3d.tracking.in_colour import find_faces

logger = logging.getLogger(__name__)

MOST_KEPT = 30  # of more, those that add the least new view are dropped
_MOST_NAMED = 20
_WHY = {
    Hint.NO_FACE: "no face was found in it",
    Hint.TWO_FACES: "it shows several faces",
    Hint.CLOSER: "the face is too small",
    Hint.HIDDEN: "part of the face is outside it",
}


class Album:
    def __init__(self, config: Config) -> None:
        self.count = 0  # of usable photos
        self._config = config
        self._faces: dict[Sample, PhotoFace] = {}
        self._obstacles: Counter[Hint] = Counter()
        self._unusable: list[tuple[str, Hint]] = []

    def add(self, frame: Frame) -> Sample | Hint:
        """The face in it, or why it cannot be used."""
        found = sorted(find_faces(frame, self._config.photos, 3), key=lambda one: one.centre[2])
        if (hint := obstacle(found)) is not None:
            self._obstacles[hint] += 1
            if len(self._unusable) < _MOST_NAMED:
                self._unusable.append((frame.label, hint))
            return hint
        assert found[0].photo is not None
        self.count += 1
        self._faces[found[0].sample] = found[0].photo
        if len(self._faces) > MOST_KEPT:
            del self._faces[_least_needed(list(self._faces))]
        return found[0].sample

    def faces(self, judge: Fused | None) -> list[PhotoFace]:
        for label, hint in self._unusable:
            if label:  # a live camera's frames have none
                logger.warning("left out %s: %s", label, _WHY.get(hint, hint))
        if (more := self._obstacles.total() - len(self._unusable)) > 0:
            logger.warning("left out %d more", more)
        if not self._faces:
            hint = main_obstacle(self._obstacles)
            raise Face3dError(f"no photo is usable: {_WHY.get(hint, hint)}")
        kept = same_person(judge, list(self._faces)) if judge else list(self._faces)
        self.count -= len(self._faces) - len(kept)
        self._faces = {sample: self._faces[sample] for sample in kept}
        return list(self._faces.values())


def photo_samples(faces: Sequence[PhotoFace]) -> list[Sample]:
    """With a model's depth. One photo tells hardly more of a face's shape than the mean does."""
    if len(faces) == 1:
        return [draped(photo_look(faces[0]))]
    from face3d.reconstruction.fit import reconstruct  # slow to import

    return reconstruct(faces, coarse=True).samples


def one_persons_faces(frames: Iterable[Frame], config: Config) -> list[PhotoFace]:
    """For a mesh, which names nobody: without an embedding, the photos are taken on trust."""
    album, judge = Album(config), Fused(judging(config).embedding)
    for frame in frames:
        album.add(frame)
    return album.faces(judge if judge.embedder else None)


def _least_needed(samples: list[Sample]) -> Sample:
    """The coarser of the two that are most alike in view."""
    views = np.array([sample.view for sample in samples])
    likeness = views @ views.T - 2 * np.eye(len(views))
    pair = np.unravel_index(likeness.argmax(), likeness.shape)
    return max((samples[i] for i in pair), key=lambda sample: sample.pixel_size)
