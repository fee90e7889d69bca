import itertools
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from face3d.config.tracking import TrackingSettings
from face3d.detection import depth_finder
from face3d.geometry.rigid import difference, make_pose, turn
from face3d.io.sources import read_frames
from face3d.simulation import scenes
from face3d.simulation.actors import facing_camera, place
from face3d.simulation.person import random_person
from face3d.simulation.stereo import StereoCamera
from face3d.tracking.imprint import Imprint
from face3d.tracking.tracker import Tracker
from tests.people import filmed, recorded, spliced, without_intensity


def new_tracker():
    return Tracker(depth_finder.DepthFinder(), TrackingSettings())


def look_in(frame):
    return new_tracker().update(frame, still=True)[0].sighting.sample


def test_it_finds_its_face_again_from_a_start_that_is_off(demo):
    rng, look = np.random.default_rng(0), look_in(recorded(demo, "probe/ada")[-1])
    imprint = Imprint.take(look.frame, look.pose)
    for _ in range(20):
        off = make_pose(turn(*rng.normal(0, 2, 3)), rng.normal(0, 0.003, 3))
        laid = imprint.laid_on(look.frame, look.pose @ off)
        shift, angle = difference(laid.pose, look.pose)
        assert shift < 0.001 and angle < 1 and laid.change_from(imprint).same_face


@pytest.mark.parametrize("name", ["rap3df_v1", "rap3df_v1_rgbd"])
@pytest.mark.parametrize("depth_alone", [False, True])
def test_no_real_face_passes_for_another(data, name, depth_alone):
    frames = [next(iter(read_frames(p))) for p in sorted((data / name / "enroll").iterdir())[:12]]
    if depth_alone:
        frames = [replace(frame, intensity=None, picture=None) for frame in frames]
    for first, second in itertools.permutations(map(look_in, frames), 2):
        imprint = Imprint.take(first.frame, first.pose)
        assert not imprint.laid_on(second.frame, second.pose).change_from(imprint).same_face


def test_an_imprint_of_nothing_matches_nothing(demo):
    look = look_in(recorded(demo, "probe/ada")[-1])
    empty = replace(look.frame, depth=0 * look.frame.depth, intensity=0 * look.frame.intensity)
    for first, second in ((empty, look.frame), (look.frame, empty)):
        imprint = Imprint.take(first, look.pose)
        change = imprint.laid_on(second, look.pose).change_from(imprint)
        assert not (change.same_face or change.same_place)


def test_most_frames_of_a_walk_need_no_registration_and_keep_its_pose(demo):
    tracker, quick = new_tracker(), 0
    for frame in recorded(demo, "probe/ben")[15:]:
        (track,) = tracker.update(frame)
        shift, angle = difference(track.sighting.sample.pose, look_in(frame).pose)
        assert shift < 0.004 and angle < 4
        quick += track.sighting.imprint is not None
    assert quick >= 20


def test_a_face_that_turns_flat_under_the_same_shades_loses_its_name_at_once(demo, demo_pipeline):
    frames = spliced([recorded(demo, "probe/ada")[-1]] * 4)
    face = [demo_pipeline.process(frame)[0] for frame in frames[:3]][-1]
    depth, nose = frames[3].depth, face.position[2]
    flat = np.where(np.abs(depth - nose) < 0.1, np.float32(nose + 0.025), depth)
    assert face.name == "ada"
    assert not any(
        f.name or f.verified for f in demo_pipeline.process(replace(frames[3], depth=flat))
    )


def test_another_face_in_the_colour_alone_ends_the_run(head_model):
    rng, pose = np.random.default_rng(0), facing_camera((0, 0, 1.2))
    own, other = (
        StereoCamera().capture(actor.meshes, rng, 0, (pose[:3, 3], 0.22))
        for actor in (place(random_person(head_model, n), pose, np.eye(3), {}) for n in (1, 2))
    )
    tracker, frames = new_tracker(), spliced([own, own, replace(own, picture=other.picture)])
    first, second, third = (tracker.update(frame)[0].run for frame in frames)
    assert first == second != third


def test_searches_skip_still_furniture_but_not_someone_who_turns_round(head_model):
    person, body = random_person(head_model, 3), facing_camera((0, 0, 1.0))
    away, facing = (
        [place(person, body @ make_pose(turn(yaw), (0, 0, 0)), np.eye(3), {})] for yaw in (180, 0)
    )
    frames = filmed([away, away, facing], backdrop=scenes.room(2, 20))
    for kind in (frames, without_intensity(frames)):
        tracker, looks, faces = new_tracker(), [], []
        for index, frame in enumerate(kind):
            with patch.object(depth_finder, "patches", wraps=depth_finder.patches) as spy:
                faces.append(len(tracker.update(replace(frame, stamp=0.2 * index))))
            looks.append(sum(len(call.args[1]) for call in spy.call_args_list))
        assert faces == [0, 0, 1]
        assert looks[1] < looks[0] / 2
