from types import SimpleNamespace

import numpy as np
import pytest

from face3d.config.behaviour import EngagementSettings
from face3d.geometry.rigid import make_pose, rotation_about, turn
from face3d.pipeline.engagement import Engagement
from face3d.simulation.actors import facing_camera
from tests.people import new_pipeline, recorded, watched


def engaged(steps, mount=np.eye(4)):  # noqa: B008
    """For each position and yaw from the camera, at 30 Hz."""
    engagement, states = Engagement(), []
    for index, (position, yaw) in enumerate(steps):
        pose = mount @ facing_camera(position) @ make_pose(turn(yaw), (0, 0, 0))
        sighting = SimpleNamespace(
            sample=SimpleNamespace(pose=pose), centre=pose[:3, 3], relief=SimpleNamespace(real=True)
        )
        engagement.see(index / 30, sighting, EngagementSettings())
        states.append(engagement.engaged)
    return states


def walking(start, velocity, yaw=0.0):
    return [(np.add(start, np.multiply(velocity, step / 30)), yaw) for step in range(30)]


@pytest.mark.parametrize("seed", range(5))
def test_who_is_engaged_does_not_depend_on_the_mount(seed):
    mount = make_pose(rotation_about(np.random.default_rng(seed).normal(0, 0.4, 3)), (0, 0, 0))
    for coming in (walking((0, -0.5, 1.8), (0, 0, -1)), walking((0.2, 0, 1), (0, 0, 0), 20)):
        assert all(engaged(coming, mount)[12:])
    for other in (
        walking((-0.5, 0, 1), (0.8, 0, 0)),  # passes, staring
        walking((0.8, 0, 1.8), (0, 0, -1)),  # along a corridor
        walking((0, 0, 0.8), (0, 0, 0.8)),  # backs away
        walking((0, 0, 3), (0, 0, 0)),
        walking((0, 0, 1), (0, 0, 0), 45),
    ):
        assert not any(engaged(other, mount))


def test_it_is_steady_at_the_limit_and_through_a_glance_away():
    rng = np.random.default_rng(0)
    yaws = [0] * 15 + [*rng.normal(30, 5, 90)] + [60] * 12 + [0] * 5 + [60] * 30
    states = engaged([((0, 0, 1), yaw) for yaw in yaws])
    assert np.count_nonzero(np.diff(states)) == 2
    assert (states[-30], states[-1]) == (True, False)


def test_someone_who_walks_up_is_engaged_and_a_print_never(demo):
    pipeline, frames = new_pipeline(), recorded(demo, "probe/ada")
    faces = watched(pipeline, frames)
    assert all(face.engaged for face in faces[-15:])
    travelled = (faces[-1].position - faces[-21].position) * 30 / 20
    assert np.mean([face.velocity for face in faces[-15:]], 0) == pytest.approx(travelled, abs=0.1)
    assert not any(face.engaged for face in watched(pipeline, recorded(demo, "spoof/ada"), 10))
