import shutil
import signal
from dataclasses import replace

import psutil
import pytest
from std_msgs.msg import String

from face3d.config import Config
from face3d.gallery.store import Gallery
from face3d.io.bag import write_bag
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import RemovePerson
from tests.people import enrol
from tests.photo_files import photos
from tests.ros.rig import PATIENCE, names, nanoseconds, values

pytest.importorskip("launch_ros", reason="launch_ros has no wheel; it comes with a ROS from apt")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")


def launch(ros, file, **arguments):
    given = [f"{name}:={value}" for name, value in arguments.items()]
    return ros.spawn(
        "ros2", "launch", "--noninteractive", "face3d_bringup", f"{file}.launch.py", *given
    )


def interrupt(process):
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=PATIENCE)
    assert (process.returncode, "Traceback" in output) == (0, False), output
    assert not any(child.is_running() for child in children)


def test_run_respawn_record_and_replay(ros, gallery, demo, tmp_path):
    door, bag = ros.client_in("door"), tmp_path / "a bag"
    # Each round is a new arrival: the first may come before DDS has matched every node.
    (tmp_path / "more.yaml").write_text("/**/recognizer: {ros__parameters: {absence: 0.5}}\n")
    robot = launch(
        ros,
        "face3d",
        source=demo / "probe/ada",
        loop="true",
        gallery=gallery,
        namespace="door",
        template="Olá: {name}",
        cooldown=0,
        params_file=tmp_path / "more.yaml",
    )
    greetings = door.listen(String, "face3d/greeting")
    assert ros.wait(lambda: greetings, "a greeting")[0].data == "Olá: ada"
    (node,) = (c for c in psutil.Process(robot.pid).children() if c.name() == "recognizer")
    node.kill()
    ros.wait(lambda: not node.is_running(), "the recogniser to die")
    results = door.listen(RecognitionResult, "face3d/results")
    ros.wait(lambda: names(results), "a name from the respawned recogniser")

    recorder = launch(ros, "record", bag=bag, namespace="door", rosbag2="false")
    ros.health("door/recorder", lambda status: int(values(status)["frames"]) > 90)
    interrupt(recorder)
    interrupt(robot)

    replay, before = launch(ros, "replay", bag=bag, gallery=gallery, rate=2), gallery.read_bytes()
    again = ros.listen(RecognitionResult, "/replay/face3d/results")
    assert ros.wait(lambda: names(again), "a name in the replay") == {"ada"}
    stamps = [frame.stamp for frame in read_frames(bag)]
    assert stamps[0] - 1e-3 < nanoseconds(again[-1]) / 1e9 < stamps[-1] + 1e-3
    assert not ros.call(RemovePerson, "/replay/face3d/remove_person", name="ada").success
    interrupt(replay)
    assert gallery.read_bytes() == before


def test_a_colour_bag_is_replayed_and_greeted_when_that_is_asked_for(ros, head_model, tmp_path):
    (frame,), gallery = photos(head_model, "cy", yaws=(0,)), tmp_path / "gallery.db"
    with Gallery(gallery) as stored:
        enrol(Pipeline(stored, Config()), "cy", [frame])
    write_bag(tmp_path / "bag", [replace(frame, stamp=1 + i / 5) for i in range(10)])
    colour = {"gallery": gallery, "input": "color", "unverified": "true", "loop": "true"}
    for file, source in (("replay", "bag"), ("face3d", "source")):
        robot = launch(ros, file, namespace=file, **colour, **{source: tmp_path / "bag"})
        greetings = ros.listen(String, f"/{file}/face3d/greeting")
        assert ros.wait(greetings.copy, "a greeting")[0].data == "Hello, cy!"
        interrupt(robot)


def test_bad_input_ends_the_launch_with_its_cause(ros, tmp_path):
    robot = launch(ros, "face3d", camera="kodak", gallery=tmp_path / "gallery.db")
    assert "not 'kodak'" in robot.communicate(timeout=PATIENCE)[0]


def test_the_demo_launch_ends_by_itself(ros):
    output, _ = launch(ros, "demo").communicate(timeout=600)
    assert "greeted once each" in output
