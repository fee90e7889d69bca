"""The names that the robot gave while a bag was recorded."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.evaluation.visits import SeenVisit, Timetable, assign
from face3d.io.bags.files import Bag
from face3d.io.ros.cdr import deserialize, learn
from face3d.io.ros.pairing import stamp_of

RESULT = "face3d_msgs/msg/RecognitionResult"


def add_recorded_names(path: Path, seen_visits: Sequence[SeenVisit]) -> None:
    """Fill each seen_visit's `recorded`, if the bag holds results."""
    sighting_of = {seen_visit.visit(0): seen_visit for seen_visit in seen_visits}
    timetable = Timetable(sighting_of)
    for result in _results(Bag(path)):
        stamp, places = stamp_of(result), [face.pose.position for face in result.faces]
        positions = [np.array([place.x, place.y, place.z]) for place in places]
        for visit, index in assign(stamp, positions, timetable.at(stamp)).items():
            names, name = sighting_of[visit].recorded, result.faces[index].name
            if name and name not in names:
                names.append(name)


def _results(bag: Bag) -> Iterator[Any]:
    topics = [topic for topic, kind in bag.types.items() if kind == RESULT]
    if topics and (types := learn(RESULT, bag.definitions.get(RESULT, ""))):
        for _, _, data in bag.messages(topics):
            with suppress(Face3dError):
                yield deserialize(data, RESULT, types)
