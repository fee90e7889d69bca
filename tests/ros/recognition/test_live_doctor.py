import pytest

from face3d.io.bags.bag import write_bag
from face3d.io.optics.upright import turn_upright
from tests.people import recorded
from tests.ros.rig import FACE3D, PATIENCE


def doctor(ros, *more):
    command = ros.spawn(*FACE3D, "doctor", "--live", "--seconds", 1, *more)
    return command.communicate(timeout=PATIENCE)[0], command.returncode


@pytest.fixture
def upside_down(demo, tmp_path):
    frames = recorded(demo, "probe/ada")[-4:]
    write_bag(tmp_path / "bag", (turn_upright(frame, 180) for frame in frames))
    return tmp_path / "bag"


def test_it_judges_the_running_camera_under_the_recognisers_settings(ros, gallery, upside_down):
    ros.start("tof_driver", source=upside_down, loop=True, rate=0.3)
    ros.recognizer(gallery=gallery, **{"sensor.roll": 180})
    said, status = doctor(ros)
    assert status == 0, said
    for subject in ("exposure", "distance", "angle", "mount"):
        assert f"ok    {subject}: " in said
    said, status = doctor(ros, "--set", "sensor.roll=0")
    assert status == 2, said
    assert "FAIL  mount: " in said
    assert "sensor.roll=180" in said
