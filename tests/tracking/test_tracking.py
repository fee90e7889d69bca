import itertools
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from face3d.face import Candidate, Status
from face3d.geometry.rigid import make_pose
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from tests.people import enrol, filmed, names, new_pipeline, recorded, spliced
from training.staging import seen_from


@pytest.fixture(scope="module")
def cast(head_model):
    """A pipeline that knows "0" and "1", and three people of whom those are the first two."""
    people, pipeline = [random_person(head_model, seed) for seed in (20, 21, 22)], new_pipeline()
    for index, person in enumerate(people[:2]):
        enrol(pipeline, str(index), filmed(scenes.head_turn(person, index, 25)))
    return pipeline, people


def named_actors(pipeline, scene):
    """For each frame, the name given to each actor whose face was found."""
    pipeline.reset()
    for shot in scenes.film(scene):
        noses = np.array([pose[:3, 3] for pose in shot.poses])
        faces = pipeline.process(shot.frame)
        assert [np.linalg.norm(f.position) for f in faces] == sorted(
            np.linalg.norm(f.position) for f in faces
        )
        yield {int(np.linalg.norm(noses - f.position, axis=1).argmin()): f.name for f in faces}


def test_one_visit_is_one_track(demo, demo_pipeline):
    for recording in ("probe/ada", "enroll/ben", "spoof/ada"):
        tracks = [
            face.track
            for frame in recorded(demo, recording)
            for face in demo_pipeline.process(frame)
        ]
        assert len(tracks) >= 30
        assert len(set(tracks)) == 1


@pytest.mark.parametrize(
    ("first", "second"), [*itertools.permutations(["ada", "ben", "stranger"], 2)]
)
def test_a_name_does_not_survive_a_cut_to_another_person(demo, demo_pipeline, first, second):
    before, after = recorded(demo, f"probe/{first}")[-8:], recorded(demo, f"probe/{second}")[:-9:-1]
    given = names(demo_pipeline, spliced(before, after))
    assert set(given[:8]) == {first if first != "stranger" else None}
    assert set(given[8:]) == {second if second != "stranger" else None}


def test_someone_in_the_very_same_pose_does_not_inherit_a_name(cast, head_model):
    pipeline, people = cast
    for seed in range(30, 50):
        pair = (people[0], random_person(head_model, seed))
        before, after = (filmed(scenes.walk_up(person, 1, 3, 0.72, 0.7)) for person in pair)
        assert names(pipeline, spliced(before, after[::-1]))[2:] == ["0", None, None, None]


@pytest.mark.parametrize("other", [1, 2])
def test_names_stay_with_people_who_cross(cast, other):
    pipeline, people = cast
    scene = scenes.together(
        scenes.walk(people[0], np.array([-0.25, 0, 0.95]), np.array([0.25, 0, 0.95]), 40, 1),
        scenes.walk(people[other], np.array([0.2, 0, 0.65]), np.array([-0.2, 0, 0.65]), 40, 2),
    )
    frames, expected = list(named_actors(pipeline, scene)), {0: "0", 1: "1" if other == 1 else None}
    assert all(name in (expected[actor], None) for frame in frames for actor, name in frame.items())
    assert frames[2] == frames[-1] == expected


@pytest.mark.parametrize("holder", [0, 2])
def test_a_raised_photo_gets_neither_the_holders_name_nor_its_own(cast, holder):
    pipeline, people = cast
    standing = scenes.walk(people[holder], np.array([0, 0, 0.8]), np.array([0, 0, 0.8]), 30)
    rising = (make_pose(np.eye(3), (0, max(0.4 - 0.02 * step, 0), 0)) for step in range(30))
    photo = seen_from(scenes.held_print(people[1], 0, 30, distance=0.7), rising)
    frames = filmed(scenes.together(standing, photo))
    pipeline.reset()
    faces = [pipeline.process(frame) for frame in frames]
    assert {face.name for frame in faces for face in frame} == {None, "0" if holder == 0 else None}
    assert [face.status for face in faces[-1]] == [Status.FAKE]


def test_time_that_jumps_back_starts_afresh(demo, demo_pipeline):
    frames = recorded(demo, "probe/ada")[-3:]
    first, second = ({demo_pipeline.process(frame)[0].track for frame in frames} for _ in range(2))
    assert len(first) == len(second) == 1
    assert first != second


def test_a_track_outlasts_irregular_gaps_but_not_a_long_one(demo, demo_pipeline):
    frames = recorded(demo, "probe/ada")
    kept = [frames[index] for index in (20, 21, 25, 26, 33, 34, 43)]
    assert len({demo_pipeline.process(frame)[0].track for frame in kept}) == 1
    before, after = (demo_pipeline.process(replace(frames[44], stamp=t))[0] for t in (1.5, 5.0))
    assert before.track != after.track


def test_frames_that_all_carry_one_stamp_are_still_searched(demo, demo_pipeline):
    frames = recorded(demo, "probe/ada")[-8:]
    empty = replace(frames[0], depth=np.zeros_like(frames[0].depth))
    assert (
        names(demo_pipeline, [replace(frame, stamp=0.0) for frame in [empty, *frames]])[-1] == "ada"
    )


@pytest.mark.parametrize("missing", ["faces", "frames"])
def test_a_name_is_checked_anew_after_a_gap(demo, demo_pipeline, missing):
    own = recorded(demo, "probe/ada")[-1]
    frames = spliced([own] * 3, [replace(own, depth=0 * own.depth)] * 6, [own])
    frames = frames if missing == "faces" else [*frames[:3], frames[-1]]
    assert names(demo_pipeline, frames[:-1])[2] == "ada"
    with patch.object(demo_pipeline.matcher, "match", return_value=[Candidate("ada", -5.0)]):
        assert names(demo_pipeline, frames[-1:]) == [None]
