import signal
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus

from face3d.enrolment.hints import Hint
from face3d.enrolment.refresh import LABEL
from face3d.gallery.store import Gallery
from face3d.geometry.rigid import make_pose
from face3d.io.formats.recording import write_recording
from face3d.io.sources import read_frames
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from face3d_msgs import msg
from face3d_msgs.srv import Enroll, ListPeople, RemovePerson
from tests.people import filmed, spliced
from tests.ros.rig import FACE3D, PATIENCE, names


@pytest.fixture
def results(ros, tmp_path):
    """Of a driver and a recogniser with nobody enrolled."""
    ros.start("tof_driver", rate=0.5)
    return ros.recognizer(gallery=tmp_path / "gallery.db")


def enrol(ros, results, name, source, **options):
    asked = ros.client.send(Enroll, "face3d/enroll", name=name, duration=100.0, **options)
    before = len(results)
    ros.client.play(source)
    ros.wait(lambda: len(results) > before + 3, "results")
    assert not asked.done(), "the results waited for the enrolment"
    return ros.client.result(asked)


def listed(ros):
    return list(ros.call(ListPeople, "face3d/list_people").names)


def test_the_service_refuses_what_would_give_a_wrong_name(ros, results, demo, tmp_path):
    assert "no frames" in ros.call(Enroll, "face3d/enroll", name="ada", duration=0.3).message
    assert "empty" in ros.call(Enroll, "face3d/enroll", name=" ").message
    assert "at most 300" in ros.call(Enroll, "face3d/enroll", name="a", duration=1e9).message
    assert "no track 99" in ros.call(Enroll, "face3d/enroll", name="a", track=99).message
    assert "passed" in ros.call(Enroll, "face3d/enroll", name="a", expires="2020-01-01").message
    assert ros.call(Enroll, "face3d/enroll", name="a", duration=0.0).hint_code == "no_face"
    fake = enrol(ros, results, "ada", demo / "spoof/ada")
    assert ("picture" in fake.message, fake.hint_code) == (True, "fake")

    one, other = (list(read_frames(demo / "enroll" / name)) for name in ("ada", "ben"))
    swap = [replace(frame, stamp=i / 30) for i, frame in enumerate(one[:25] + other[:25])]
    write_recording(tmp_path / "swap", swap)
    assert not enrol(ros, results, "ada", tmp_path / "swap").success
    assert listed(ros) == []

    assert enrol(ros, results, "ada", demo / "enroll/ada").samples > 3
    twice = enrol(ros, results, "eve", demo / "enroll/ada")
    assert not twice.success
    assert "ada" in twice.message
    with Gallery(tmp_path / "gallery.db", read_only=True) as on_disk:  # not only at shutdown
        assert on_disk.names() == listed(ros) == ["ada"]


def test_the_action_guides_a_turn_and_stores_nothing_unless_it_is_whole(ros, results, demo):
    def finish(handle):
        return ros.client.result(ros.client.ask(handle.get_result_async))

    ended = finish(ros.client.guide(print, name="ada", timeout=0.3))
    assert (ended.status, ended.result.success) == (GoalStatus.STATUS_ABORTED, False)
    assert "timed out" in ended.result.message

    hints = []
    handle = ros.client.guide(hints.append, name="ada", timeout=100.0)
    ros.client.watch(demo / "probe/ada", results)  # she never turns
    assert "under way" in ros.call(Enroll, "face3d/enroll", name="ben").message
    ros.client.ask(handle.cancel_goal_async)
    assert finish(handle).status == GoalStatus.STATUS_CANCELED
    assert Hint.TURN_LEFT in {told.hint for told in hints}
    assert listed(ros) == []

    hints, spoken = [], ros.listen(msg.Hint, "face3d/hints")
    handle = ros.client.guide(hints.append, name="ada", timeout=100.0)
    ros.client.play(demo / "enroll/ada")
    ended = finish(handle)
    assert (ended.status, ended.result.success) == (GoalStatus.STATUS_SUCCEEDED, True)
    progress = [told.progress for told in hints]
    assert progress == sorted(progress)
    assert (hints[-1].hint, progress[-1]) == (Hint.DONE, 1.0)
    ros.wait(lambda: spoken[-1].code == hints[-1].hint_code == "done", "the last hint")
    assert ended.result.track == spoken[-1].track == results[-1].faces[0].track
    assert names(ros.client.watch(demo / "probe/ada", results)) == {"ada"}


def test_the_action_follows_a_chosen_face_beside_another(ros, demo, head_model, tmp_path):
    ros.start("tof_driver", rate=0.5, clock=True)
    results = ros.recognizer(gallery=tmp_path / "gallery.db")
    ada, ben = (random_person(head_model, seed) for seed in (9, 7))  # as in the demo
    aside, beside = make_pose(np.eye(3), (-0.14, 0, 0.05)), np.array([0.15, 0, 0.6])
    turning = ([actor.moved(aside)] for (actor,) in scenes.head_turn(ada, 1, 36))
    frames = filmed(scenes.together(turning, scenes.walk(ben, beside, beside, 36)))
    write_recording(tmp_path / "two", spliced(frames[:1] * 30, frames))
    ros.client.play(tmp_path / "two")
    faces = ros.wait(lambda: next((r.faces for r in list(results) if len(r.faces) == 2), 0), "two")
    track = min(faces, key=lambda face: face.pose.position.x).track
    handle = ros.client.guide(print, name="ada", timeout=100.0, track=track, spoken_name="Ay-da")
    result = ros.client.result(ros.client.ask(handle.get_result_async)).result
    assert (result.success, result.track) == (True, track), result.message
    assert ros.set("tof_driver", "rate", 1) is None
    assert names(ros.client.watch(demo / "probe/ada", results)) == {"ada"}
    assert results[-1].faces[0].spoken_name == "Ay-da"


def test_enroll_live_drives_the_action_from_a_terminal(ros, results, demo):
    command = ros.spawn(*FACE3D, "enroll", "José O'Neil", "--live", "--timeout", "100")
    ros.wait_for_enrolment()
    ros.client.play(demo / "enroll/ben")
    output, _ = command.communicate(timeout=PATIENCE)
    assert command.returncode == 0, output
    assert "turn your head" in output
    assert listed(ros) == ["José O'Neil"]

    command = ros.spawn(*FACE3D, "enroll", "ada", "--live", "--timeout", "100")
    ros.wait_for_enrolment()
    command.send_signal(signal.SIGINT)
    assert "cancelled" in command.communicate(timeout=PATIENCE)[0]
    assert listed(ros) == ["José O'Neil"]


@pytest.mark.parametrize("setting", ["refresh", "read_only"])
def test_a_node_changes_the_gallery_only_as_it_is_allowed(ros, gallery, demo, setting):
    with closing(sqlite3.connect(gallery)) as db, db:  # a model is refreshed once a day
        db.execute("UPDATE samples SET added = '2020-01-01T00:00:00+00:00'")
    before = gallery.read_bytes()
    ros.start("tof_driver", source=demo / "enroll/ada", loop=True)
    results = ros.recognizer(gallery=gallery, **{setting: True})
    ros.wait(lambda: names(results), "a name")
    if setting == "refresh":
        with Gallery(gallery, read_only=True) as stored:
            ros.wait(lambda: stored.sample_info("ada")[-1].label == LABEL, "a new sample")
    else:
        assert "read-only" in ros.call(Enroll, "face3d/enroll", name="eve").message
        assert not ros.call(RemovePerson, "face3d/remove_person", name="ada").success
        assert gallery.read_bytes() == before
