import re
import shlex
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from std_msgs.msg import String

from face3d.config import Config
from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from face3d.pipeline import Pipeline
from face3d_msgs.msg import RecognitionResult
from face3d_msgs.srv import ListPeople, RemovePerson
from tests.conftest import ROOT
from tests.people import enrol
from tests.photo_files import photos
from tests.ros.rig import PATIENCE, names, nanoseconds, values

pytest.importorskip("launch_ros", reason="launch_ros has no wheel; it comes with a ROS from apt")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")


ROBOT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, LogInfo
from launch.substitutions import LaunchConfiguration
from ament_index_python import get_package_share_path

def generate_launch_description():
    file = get_package_share_path("face3d_bringup") / "launch" / "{file}.launch.py"
    return LaunchDescription([
        ExecuteProcess(cmd=["sleep", "600"]),  # the base controller
        IncludeLaunchDescription(str(file), launch_arguments={arguments!r}),
        DeclareLaunchArgument("method", default_value="the robot's own"),
        LogInfo(msg=["method: ", LaunchConfiguration("method")]),
    ])
"""
# The launch file, its arguments, and the cause that it must give.
REFUSED = {
    "gallery": ("face3d", {"gallery": "junk", "camera": "recording"}, "not a face3d gallery"),
    "config": ("face3d", {"config": "junk"}, "key: value"),
    "camera": ("face3d", {"camera": "kodak"}, "not 'kodak'"),
    "switch": ("face3d", {"recognizer": "perhaps"}, "true or false"),
    "params_file": ("face3d", {"params_file": "absent.yaml"}, "absent.yaml"),
    "namespace": ("face3d", {"namespace": "front door"}, "cannot start"),
    "replay": ("replay", {"bag": "absent"}, "absent"),
    "record": ("record", {"bag": ".", "rosbag2": "false"}, "recorder ended with code 2"),
    "view": ("view", {"network": "world"}, "local or subnet"),
}


@pytest.fixture(params=REFUSED)
def refused(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk").write_text("neither a gallery nor a config " * 99)
    return REFUSED[request.param]


def launch(ros, file, **arguments):
    given = [f"{name}:={value}" for name, value in arguments.items()]
    which = [file] if isinstance(file, Path) else ["face3d_bringup", f"{file}.launch.py"]
    return ros.spawn("ros2", "launch", "--noninteractive", *which, *given)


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


def test_bad_input_ends_a_launch_of_its_own_with_its_cause_and_a_failure(ros, refused):
    file, arguments, cause = refused
    alone = launch(ros, file, **arguments)
    assert cause in alone.communicate(timeout=PATIENCE)[0]
    assert alone.returncode == 1


def test_bad_input_stops_only_face3d_in_a_robots_launch(ros, refused, tmp_path):
    file, arguments, cause = refused
    text = ROBOT.format(file=file, arguments=list(arguments.items()))
    (tmp_path / "robot.launch.py").write_text(text)
    robot, said = launch(ros, tmp_path / "robot.launch.py"), ""
    while not all(part in said for part in (cause, "nodes are stopped", "sleep-1]: process start")):
        line = robot.stdout.readline()
        assert line, said
        said += line
    assert "method: the robot's own" in said
    parent = psutil.Process(robot.pid)
    ros.wait(lambda: len(parent.children()) <= 1, "face3d's nodes to stop")
    with pytest.raises(subprocess.TimeoutExpired):
        robot.wait(3)  # longer than a respawn takes
    assert [child.name() for child in parent.children()] == ["sleep"]
    robot.send_signal(signal.SIGINT)
    assert robot.wait(PATIENCE) == 0


def test_the_docs_way_to_include_it_keeps_the_robots_config_out(ros, gallery, tmp_path):
    page = (ROOT / "docs/ros.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(from launch .*?)```", page, re.DOTALL)
    (tmp_path / "robot.launch.py").write_text(example)
    (tmp_path / "robot.yaml").write_text("wheel_radius: 0.1")
    robot = launch(ros, tmp_path / "robot.launch.py", config=tmp_path / "robot.yaml", faces=gallery)
    assert list(ros.call(ListPeople, "face3d/list_people").names) == ["ada", "ben"]
    interrupt(robot)


def test_the_docs_lines_for_pausing_and_tuning_work(ros, gallery, demo, monkeypatch):
    def ros2(*words):
        done = subprocess.run(["ros2", *words], capture_output=True, text=True, timeout=PATIENCE)
        return done.stdout + done.stderr

    monkeypatch.chdir(ROOT)
    robot = launch(ros, "face3d", source=demo / "probe/ada", gallery=gallery, voice="de")
    ros.call(ListPeople, "face3d/list_people")
    page = (ROOT / "docs/ros.md").read_text(encoding="utf-8")
    lines = re.findall(r"^ros2 ((?:lifecycle|param) set .*)", page, re.MULTILINE)
    assert len(lines) > 10
    try:
        ros2("daemon", "start")
        nodes = {"/greeter", "/recognizer", "/tof_driver"}
        ros.wait(lambda: nodes <= set(ros2("node", "list").split()), "the daemon to know the nodes")
        assert "is: de" in ros2("param", "get", "/greeter", "voice")
        for line in lines:
            assert "successful" in ros2(*shlex.split(line)), line
    finally:
        ros2("daemon", "stop")
    interrupt(robot)


def test_a_robot_with_a_behaviour_and_a_manager_of_its_own(ros, gallery):
    robot = launch(
        ros, "face3d", camera="recording", gallery=gallery, greeter="false", autostart="false"
    )
    assert [ros.state(node) for node in ("tof_driver", "recognizer")] == ["unconfigured"] * 2
    started = {child.name() for child in psutil.Process(robot.pid).children()}
    assert started == {"tof_driver", "recognizer"}
    interrupt(robot)


def test_the_demo_launch_ends_by_itself(ros):
    demo = launch(ros, "demo")
    assert "greeted once each" in demo.communicate(timeout=600)[0]
    assert demo.returncode == 0
