import json
import shutil
import signal

import numpy as np
import pytest
from rcl_interfaces.srv import DescribeParameters, GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from scipy.spatial.transform import Rotation
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from face3d.cli.main import main
from face3d_common.messages import LATCHED
from face3d_msgs.msg import Face, PersonEvent
from face3d_msgs.srv import Enroll, ListPeople, RemovePerson
from tests.ros.rig import names, nanoseconds, values

AWKWARD = "José O'Neil <b> ../x {0}"


def axes(quaternion):
    return Rotation.from_quat([getattr(quaternion, part) for part in "xyzw"]).as_matrix().T


def test_a_visit_gives_results_events_a_frame_and_diagnostics(ros, gallery, demo):
    ros.start("tof_driver")
    results = ros.recognizer(gallery=gallery, absence=1.0)
    events, tf = ros.listen(PersonEvent, "face3d/events"), ros.listen(TFMessage, "/tf")
    visit = ros.client.watch(demo / "probe/ada", results)
    ros.wait(lambda: events and events[-1].event == "left", "ada to leave")

    assert names(visit) == {"ada"}
    assert sorted(event.event for event in events) == ["arrived", "disengaged", "engaged", "left"]
    assert {e.name for e in events if e.event in ("arrived", "left")} == {"ada"}
    last, (face,) = visit[-1], visit[-1].faces
    assert last.header.frame_id == "tof_optical_frame"
    assert (face.status, face.verified, face.candidates[0].name) == (Face.RECOGNIZED, True, "ada")
    assert 0.5 < face.confidence <= 1
    assert 0.3 < face.pose.position.z < 1.5
    assert axes(face.pose.orientation)[2, 2] < -0.7  # z comes out of the face, at the camera

    (frame,) = tf[-1].transforms
    assert (frame.child_frame_id, nanoseconds(frame)) == (f"face_{face.id}", nanoseconds(last))
    forward, _, up = axes(frame.transform.rotation)
    np.testing.assert_allclose([up, forward], axes(face.pose.orientation)[1:], atol=1e-6)
    assert 0.02 < face.pose.position.y - frame.transform.translation.y < 0.07  # over the nose

    assert names(ros.client.watch(demo / "probe/stranger", results)) == set()
    assert {event.name for event in events[4:]} == {""}
    assert [e.event for e in events if e.face.visitor].count("visitor_arrived") == 1
    health = values(ros.health("recognizer"))
    assert (int(health["answered"]), health["people"]) == (len(results), "2")
    assert {"rate_hz", "latency_max_ms", "dropped"} < health.keys()


def test_kinect2_through_the_driver_and_the_service_agrees_with_the_command(
    ros, data, tmp_path, capsys
):
    gallery, people = tmp_path / "gallery.db", sorted((data / "kinect2/enroll").iterdir())[:4]
    ros.start("tof_driver", rate=0.2)
    results = ros.recognizer(gallery=gallery, stills=True)
    for person in people:
        asked = ros.client.send(Enroll, "face3d/enroll", name=person.name, duration=100.0)
        ros.client.watch(person, results)
        answer = ros.client.result(asked)
        assert answer.success, answer.message

    # Every ninth probe of these four and of two others, who are strangers here, as one recording.
    probes, truth = tmp_path / "probes", []
    probes.mkdir()
    shutil.copy(people[0] / "camera_info.yaml", probes)
    others = [
        p for p in sorted((data / "kinect2/probe").iterdir()) if p.name not in names_of(people)
    ]
    for name in (*names_of(people), *names_of(others[-2:])):
        for depth in sorted((data / "kinect2/probe" / name).glob("*_depth.png"))[::9]:
            for kind in ("depth", "intensity"):
                original = depth.with_name(depth.name.replace("depth", kind))
                shutil.copy(original, probes / f"{len(truth):03}_{kind}.png")
            truth.append(name if name in names_of(people) else None)
    live = [name_in(result) for result in ros.client.watch(probes, results)]

    capsys.readouterr()
    assert main(["recognize", str(probes), "--stills", "--json", "--gallery", str(gallery)]) == 0
    lines = [json.loads(line)["faces"] for line in capsys.readouterr().out.splitlines()]
    offline = [faces[0]["name"] if faces else None for faces in lines]
    # On a loaded machine the node may skip a frame, but it never answers one differently.
    assert len(live) >= 0.8 * len(offline)
    remaining = iter(offline)
    assert all(name in remaining for name in live)
    print(f"{len(live)} of {len(offline)} answered; {sum(map(bool, live))} named")
    assert all(name in (None, true) for name, true in zip(offline, truth, strict=True))
    assert sum(map(bool, offline)) >= 0.8 * sum(map(bool, truth))


def names_of(folders):
    return [folder.name for folder in folders]


def name_in(result):
    return (result.faces[0].name or None) if result.faces else None


def test_the_command_changes_a_running_node_and_a_removal_leaves_nothing(ros, demo, tmp_path):
    gallery = tmp_path / "people" / "gallery.db"
    ros.start("tof_driver", source=demo / "enroll/ada", loop=True)  # frames come during start-up
    results = ros.recognizer(gallery=gallery)
    ros.wait(lambda: any(result.faces for result in results), "a face, with nobody enrolled")
    assert main(["enroll", AWKWARD, str(demo / "enroll/ada"), "--gallery", str(gallery)]) == 0
    ros.wait(lambda: names(results[-1:]) == {AWKWARD}, "the new name")
    assert list(ros.call(ListPeople, "face3d/list_people").names) == [AWKWARD]

    assert ros.call(RemovePerson, "face3d/remove_person", name=AWKWARD.upper()).success
    removed = ros.client.node.get_clock().now().nanoseconds

    def later():
        return [face for r in list(results) if nanoseconds(r) > removed for face in r.faces]

    ros.wait(lambda: len(later()) > 20, "the track to go on")
    assert not any(face.name or face.candidates for face in later())
    for file in tmp_path.rglob("*"):  # the gallery, and the nodes' logs
        assert file.is_dir() or b"O'Neil" not in file.read_bytes(), file
    again = ros.call(RemovePerson, "face3d/remove_person", name=AWKWARD)
    assert (again.success, again.message) == (False, f"{AWKWARD} is not in the gallery")


def test_two_cameras_share_a_gallery_and_nothing_else(ros, gallery, demo):
    door, hall = ros.client_in("door"), ros.client_in("hall")
    ros.start("tof_driver", "door")
    ros.start("tof_driver", "hall")
    at_door = ros.recognizer(door, gallery=gallery)
    in_hall = ros.recognizer(hall, gallery=gallery, input="cloud")
    assert names(door.watch(demo / "probe/ada", at_door)) == {"ada"}
    assert not in_hall
    assert door.call(RemovePerson, "face3d/remove_person", name="ada").success
    assert names(hall.watch(demo / "probe/ada", in_hall)) == set()
    assert names(hall.watch(demo / "probe/ben", in_hall)) == {"ben"}
    subscribers = ros.client.node.count_subscribers
    assert (subscribers("/hall/tof/points"), subscribers("/hall/tof/depth/image_raw")) == (1, 0)
    assert in_hall[0].header.frame_id == "hall/tof_optical_frame"


def test_parameters_are_described_and_overrule_the_config_file(ros, tmp_path):
    config = tmp_path / "robot.yaml"
    config.write_text("decision:\n  threshold: 9\n  margin: 4\ngallery: from_file.db\n")
    given = {"config": config, "gallery": "", "decision.margin": 7, "decision.treshold": 1}
    ros.recognizer(**given)
    keys = ["decision.threshold", "decision.margin", "gallery"]
    read = ros.call(GetParameters, "recognizer/get_parameters", names=keys).values
    assert list(map(parameter_value_to_python, read)) == [9.0, 7.0, str(tmp_path / "from_file.db")]
    assert "did you mean decision.threshold?" in ros.log
    in_force = ros.listen(String, "face3d/settings", LATCHED)
    assert "margin: 7.0" in ros.wait(lambda: in_force, "the settings")[0].data

    listed = set(ros.call(ListParameters, "recognizer/list_parameters").result.names)
    assert {"gallery", "method", "input", "sensor.roll"} < listed
    ours = sorted(listed - {"use_sim_time", "start_type_description_service"})
    described = ros.call(DescribeParameters, "recognizer/describe_parameters", names=ours)
    assert [about.name for about in described.descriptors if not about.description] == []

    assert "read-only" in ros.set("recognizer", "method", "colored_icp")
    assert "range" in ros.set("recognizer", "decision.margin", -1.0)
    assert "type" in ros.set("recognizer", "decision.margin", "wide")
    assert ros.set("recognizer", "decision.margin", float("nan"))
    assert ros.set("recognizer", "decision.threshold", 4) is None  # as `ros2 param set` sends it
    ros.wait(lambda: len(in_force) == 2, "the new settings")
    assert "threshold: 4.0\n  margin: 7.0" in in_force[1].data


def test_a_bad_method_and_a_damaged_gallery_are_refused_by_name(ros, tmp_path):
    assert "method: should be 'fused'" in ros.refusal("recognizer", method="best")
    damaged = tmp_path / "damaged.db"
    damaged.write_bytes(b"not a gallery" * 500)
    assert "damaged.db" in ros.refusal("recognizer", gallery=damaged)
    assert damaged.read_bytes() == b"not a gallery" * 500


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminate"])
def test_it_stops_cleanly_in_the_middle_of_an_enrolment(ros, demo, tmp_path, how):
    ros.start("tof_driver", source=demo / "enroll/ada", loop=True)
    node = ros.start("recognizer", gallery=tmp_path / "gallery.db")
    ros.client.send(Enroll, "face3d/enroll", name="ada", duration=300.0)
    ros.wait_for_enrolment()
    assert ros.nodes.stop(node, how) == 0
    assert "Traceback" not in ros.log
