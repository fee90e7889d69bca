"""Runs a method over labelled bags, with the user's gallery, which it only reads."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.evaluation.grouping import clearest, usable
from face3d.evaluation.results import Result
from face3d.evaluation.running import Progress
from face3d.evaluation.trials import Illustrator, Kind, Trial, judge
from face3d.evaluation.visits import SLACK, Timetable, Visit, assign, in_order
from face3d.face import Face
from face3d.frame import Frame, Sample
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d.registration.mean_face import sample_at

_SAME_DEPTH = 0.0011  # metres: a recording folder rounds to millimetres


def evaluate_labels(
    visits: Sequence[Visit],
    gallery: Gallery,
    config: Config,
    pictures: bool = False,
    progress: Progress = lambda done, total: None,
    looks: bool = False,
) -> Result:
    """A visit from which the gallery has a sample is left out: its other frames are too alike.

    With `looks`, the result keeps what strangers look like.
    """
    pipeline, illustrate, enrolled = Pipeline(gallery, config), Illustrator(), _Enrolled(gallery)
    truths = {visit: _truth(visit, gallery) for visit in visits if visit.kind}
    sources = {visit.bag: read_frames(visit.bag, config.sensor) for visit in truths}
    done, total = 0, sum(frames.count for frames in sources.values())
    trials: dict[Visit, list[Trial]] = {visit: [] for visit in truths}
    strangers: dict[str, list[Sample]] = {}
    used, stray_names = set(), 0
    for bag, frames in sources.items():
        pipeline.reset()
        timetable = Timetable(visit for visit in visits if visit.bag == bag)
        for frame in in_order(frames, bag):
            faces, present = pipeline.process(frame), timetable.at(frame.stamp)
            chosen = assign(frame.stamp, [face.position for face in faces], present)
            stray_names += any(f.name for i, f in enumerate(faces) if i not in chosen.values())
            used |= set(enrolled.visits_in(frame, present))
            for visit in (visit for visit in present if visit in truths):
                face = faces[chosen[visit]] if visit in chosen else None
                time = max(frame.stamp - visit.origin - visit.start, 0.0)
                trial = judge(frame, face, replace(truths[visit], time=time))
                trials[visit].append(illustrate(trial, frame, face) if pictures else trial)
                if looks and trial.kind is Kind.STRANGER:
                    strangers[trial.who] = clearest(strangers.get(trial.who, []) + usable(face))
            done += 1
            progress(done, total)
    notes = _unknown_names(visits, gallery)
    for members, why in (
        ([visit for visit in truths if visit in used], "was used to enrol"),
        ([visit for visit in truths if not trials[visit]], "has no frame in its bag"),
    ):
        notes += [f"left out, since it {why}: visit {visit.id}" for visit in members]
    if stray_names:
        notes.append(f"{stray_names} frame(s) name a face that is in no visit, and are not scored")
    kept = [trial for visit in truths if visit not in used for trial in trials[visit]]
    if not kept:
        raise Face3dError(f"no visit can be scored: {notes[-1] if notes else 'all are skipped'}")
    return Result(config.method, len(gallery.names()), kept, True, notes=notes, looks=strangers)


def frames_of(visit: Visit, pipeline: Pipeline) -> Iterator[Frame]:
    """The visit's frames, cut down to its head where others are in view, to enrol from."""
    first, last = visit.origin + visit.start - SLACK, visit.origin + visit.end + SLACK
    pipeline.reset()
    for frame in read_frames(visit.bag, pipeline.config.sensor).between(first, last):
        faces: list[Face] = pipeline.process(frame)
        for index in assign(frame.stamp, [face.position for face in faces], [visit]).values():
            yield frame if len(faces) == 1 else sample_at(frame, faces[index].sample.pose).frame


def _truth(visit: Visit, gallery: Gallery) -> Trial:
    assert visit.kind
    stored = gallery.resolve(visit.name) if visit.name else None
    kind = Kind.STRANGER if visit.name and not stored else visit.kind
    unnamed = f"of visit {visit.group}" if visit.group else ""
    return Trial(kind, stored or visit.name.casefold() or unnamed, f"visit {visit.id}")


def _unknown_names(visits: Sequence[Visit], gallery: Gallery) -> list[str]:
    notes, known = [], [*gallery.names(), "stranger", "spoof", "skip"]
    for name in dict.fromkeys(visit.name for visit in visits if visit.name):
        if gallery.resolve(name) is None:
            close = "".join(
                f" (a slip for {m}?)" for m in difflib.get_close_matches(name, known, 1)
            )
            notes.append(f"{name} is not in the gallery, and counts as a stranger{close}")
    return notes


class _Enrolled:
    """Knows the gallery's samples again, by their stamps and pixels."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._by_stamp: dict[float, list[tuple[str, int]]] = {}
        for name in gallery.names():
            for info in gallery.sample_info(name):
                self._by_stamp.setdefault(round(info.captured, 4), []).append((name, info.id))

    def visits_in(self, frame: Frame, present: Sequence[Visit]) -> Iterator[Visit]:
        for name, key in self._by_stamp.get(round(frame.stamp, 4), []) if present else []:
            if (sample := self._gallery.samples(name, key).get(key)) is None:
                continue
            if sample.is_photo:
                # Its pixels were scaled and its pose refitted, so all who are in view count.
                if frame.colour is not None and frame.label == sample.frame.label:
                    yield from present
            elif _is_crop(sample.frame, frame):
                yield from assign(frame.stamp, [frame.to_sensor @ sample.pose[:3, 3]], present)


def _is_crop(crop: Frame, frame: Frame) -> bool:
    corner = round(frame.camera.cx - crop.camera.cx), round(frame.camera.cy - crop.camera.cy)
    pixels = frame.crop((*corner, crop.depth.shape[1], crop.depth.shape[0])).depth
    return pixels.shape == crop.depth.shape and np.allclose(pixels, crop.depth, 0, _SAME_DEPTH)
