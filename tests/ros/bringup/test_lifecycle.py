"""Pausing the nodes, and changing them while they run."""

import os

import pytest
from sensor_msgs.msg import CameraInfo, CompressedImage

from face3d.io.sources import read_frames
from face3d_msgs.msg import PersonEvent, RecognitionResult
from face3d_msgs.srv import Enroll, ListPeople
from tests.ros.rig import names, nanoseconds

# A pmd camera's SDK, which notes when the emitter goes on and off.
ROYPY = """
import os
from unittest.mock import MagicMock

def note(text):
    with open(os.environ["CAMERA_LOG"], "a") as file:
        print(text, file=file)

IDepthDataListener, ExposureMode_AUTOMATIC, CameraManager = object, 1, MagicMock()
CameraManager().getConnectedCameraList.return_value = ["0005"]
camera = CameraManager().createCamera()
camera.getUseCases.return_value = ["MODE_5_10FPS_600", "MODE_5_30FPS_600"]
camera.setUseCase = note
camera.startCapture, camera.stopCapture = lambda: note("on"), lambda: note("off")
"""


def test_the_emitter_is_on_only_while_the_driver_is_active(ros, tmp_path, monkeypatch):
    (tmp_path / "roypy.py").write_text(ROYPY)
    (log := tmp_path / "camera.log").touch()
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}")
    monkeypatch.setenv("CAMERA_LOG", str(log))

    def last(count):
        return log.read_text().split()[-count:]

    ros.start("tof_driver", camera="royale", autostart=False)
    assert ros.state("tof_driver") == "unconfigured"
    assert ros.change_state("tof_driver", "configure")
    assert last(1) == []
    assert ros.change_state("tof_driver", "activate")
    ros.wait(lambda: last(2) == ["MODE_5_30FPS_600", "on"], "the camera to start")
    assert ros.set("tof_driver", "frame_rate", 10) is None
    ros.wait(lambda: last(3) == ["off", "MODE_5_10FPS_600", "on"], "the new rate")
    assert "range" in ros.set("tof_driver", "frame_rate", 0)
    assert "'near' or 'far'" in ros.set("tof_driver", "range_mode", "middle")
    assert "read-only" in ros.set("tof_driver", "camera", "arducam")

    assert ros.change_state("tof_driver", "deactivate")
    assert last(1) == ["off"]
    assert not ros.change_state("tof_driver", "deactivate")
    assert ros.set("tof_driver", "frame_rate", 30) is None
    ros.health("tof_driver", "inactive")
    assert last(1) == ["off"]
    assert ros.change_state("tof_driver", "activate")
    ros.wait(lambda: last(2) == ["MODE_5_30FPS_600", "on"], "the camera to start again")
    assert ros.change_state("tof_driver", "active_shutdown")
    assert (ros.state("tof_driver"), last(1)) == ("finalized", ["off"])


def test_a_paused_recording_keeps_its_place_and_a_frame_rate_thins_it(ros, demo):
    source = demo / "probe/ada"
    stamps = [round(frame.stamp * 1e9) for frame in read_frames(source)]
    ros.start("tof_driver", clock=True)
    frames = ros.listen(CameraInfo, "tof/camera_info")
    ros.client.play(source)
    ros.wait(lambda: frames, "a frame")
    assert ros.change_state("tof_driver", "deactivate")
    assert ros.change_state("tof_driver", "activate")
    ros.wait(lambda: nanoseconds(frames[-1]) == stamps[-1], "the last frame")
    assert list(map(nanoseconds, frames)) == stamps

    frames.clear()
    assert ros.set("tof_driver", "frame_rate", 10) is None
    ros.client.play(source)
    ros.wait(lambda: frames and nanoseconds(frames[-1]) >= stamps[-3], "the end")
    assert len(frames) == pytest.approx(len(stamps) / 3, abs=2)


def test_a_pause_ends_visits_and_enrolments_and_a_threshold_acts_at_once(ros, gallery, demo):
    ros.start("tof_driver", source=demo / "enroll/ada", loop=True)
    results = ros.recognizer(gallery=gallery, absence=3600.0)
    assert ros.change_state("recognizer", "deactivate")
    events = ros.listen(PersonEvent, "face3d/events")
    pictures = ros.listen(CompressedImage, "face3d/annotated/compressed")
    assert "not active" in ros.call(Enroll, "face3d/enroll", name="ada").message

    def visits():
        return [event.event for event in events if event.event in ("arrived", "left")]

    assert ros.change_state("recognizer", "activate")
    ros.wait(lambda: visits()[-1:] == ["arrived"] and pictures, "ada, and a picture")
    assert bytes(pictures[0].data[:2]) == b"\xff\xd8"
    asked = ros.client.send(Enroll, "face3d/enroll", name="ada", duration=300.0)
    ros.wait_for_enrolment()
    assert ros.change_state("recognizer", "deactivate")
    assert "not active" in ros.client.result(asked).message
    ros.wait(lambda: visits()[-2:] == ["arrived", "left"], "the visit to end")
    ros.wait(lambda: not ros.client.node.count_subscribers("/tof/depth/image_raw"), "no reader")
    assert list(ros.call(ListPeople, "face3d/list_people").names) == ["ada", "ben"]

    assert ros.change_state("recognizer", "activate")
    results.clear()
    ros.wait(lambda: names(results), "a name")
    assert ros.set("recognizer", "decision.threshold", 100) is None
    strict = ros.wait(lambda: [f for r in results[-1:] for f in r.faces if f.threshold > 99], "it")
    assert strict[0].name == ""

    for transition in ("deactivate", "cleanup"):
        assert ros.change_state("recognizer", transition)
    assert "not configured" in ros.call(ListPeople, "face3d/list_people").message
    stored = gallery.read_bytes()
    gallery.write_bytes(b"not a gallery" * 500)
    assert not ros.change_state("recognizer", "configure")
    ros.health("recognizer", "not a face3d gallery")
    gallery.write_bytes(stored)
    assert ros.set("recognizer", "decision.threshold", 2.5) is None
    for transition in ("configure", "activate"):
        assert ros.change_state("recognizer", transition)
    results = ros.listen(RecognitionResult, "face3d/results")
    assert ros.wait(lambda: names(results), "a name") == {"ada"}
    assert "Traceback" not in ros.log
