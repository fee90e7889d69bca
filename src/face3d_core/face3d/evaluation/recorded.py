"""The names that the robot gave while a bag was recorded."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.evaluation.visits import SeenVisit, Timetable, assign
from face3d.frame import Array
from face3d.geometry.rigid import transform
from face3d.io.bags.files import Bag
from face3d.io.ros.cdr import deserialize, learn
from face3d.io.ros.pairing import stamp_of
from face3d.io.ros.transforms import inverse, matrix_of

RESULT = "face3d_msgs/msg/RecognitionResult"


def add_recorded_names(path: Path, seen_visits: Sequence[SeenVisit]) -> None:
    """Fill each seen_visit's `recorded`, if the bag holds results."""
    sighting_of = {seen_visit.visit(0): seen_visit for seen_visit in seen_visits}
    timetable = Timetable(sighting_of)
    for result in _results(Bag(path)):
        stamp, positions = stamp_of(result), _before_the_camera(result)
        for visit, index in assign(stamp, positions, timetable.at(stamp)).items():
            names, name = sighting_of[visit].recorded, result.faces[index].name
            if name and name not in names:
                names.append(name)


def _before_the_camera(result: Any) -> list[Array]:
    """The faces' positions in the optical frame, whatever `target_frame` the recogniser had."""
    places = [face.pose.position for face in result.faces]
    positions = [np.array([place.x, place.y, place.z]) for place in places]
    if (camera := getattr(result, "camera_pose", None)) is None:  # as in bags of 0.1.0
        return positions
    pose = matrix_of(SimpleNamespace(translation=camera.position, rotation=camera.orientation))
    return [transform(inverse(pose), position) for position in positions]


def _results(bag: Bag) -> Iterator[Any]:
    topics = [topic for topic, kind in bag.types.items() if kind == RESULT]
    if topics and (types := learn(RESULT, bag.definitions.get(RESULT, ""))):
        for _, _, data in bag.messages(topics):
            with suppress(Face3dError):
                yield deserialize(data, RESULT, types)
