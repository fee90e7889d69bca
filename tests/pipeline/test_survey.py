from dataclasses import replace

import cv2
import numpy as np
import pytest

from face3d.config import Config
from face3d.geometry.rigid import turn, view_angles
from face3d.io.optics.upright import turn_upright
from face3d.pipeline.survey import Survey
from face3d.simulation.actors import facing_camera, place
from face3d.simulation.person import random_person
from tests.people import filmed, new_pipeline, recorded, spliced, without_intensity


@pytest.fixture(scope="module")
def near(demo):
    return recorded(demo, "probe/ada")[-3:]


def faults(frames):
    survey = Survey(Config())
    for frame in spliced(frames):
        survey.see(frame)
    return {each.subject: each.text for each in survey.judgements() if not each.good}


def leaning(frame, degrees=28):
    turn = cv2.getRotationMatrix2D((frame.camera.cx, frame.camera.cy), degrees, 1)
    depth, intensity = (
        cv2.warpAffine(image, turn, image.shape[::-1], flags=cv2.INTER_NEAREST)
        for image in (frame.depth, frame.intensity)
    )
    return replace(frame, depth=depth, intensity=intensity)


def cut_at_the_brow(frame):
    (face,) = new_pipeline().process_still(frame)
    return frame.crop((0, face.box[1], *frame.depth.shape[::-1]))


def test_a_good_camera_has_no_fault(near):
    assert faults(near) == {}


@pytest.mark.parametrize(
    ("change", "subject", "remedy"),
    [
        (lambda f: replace(f, intensity=f.intensity.clip(0, 100)), "exposure", "shorten"),
        (lambda f: replace(f, intensity=np.rint(f.intensity / 10)), "exposure", "too dark"),
        (lambda f: without_intensity([f])[0], "exposure", "depth alone"),
        (lambda f: turn_upright(f, 180), "mount", "sensor.roll=180"),
        (leaning, "mount", "level the camera"),
        (cut_at_the_brow, "mount", "tilt the camera up"),
        (lambda f: replace(f, depth=np.ones_like(f.depth)), "face", "stand before"),
    ],
)
def test_each_fault_is_named_with_its_remedy(near, change, subject, remedy):
    found = faults(list(map(change, near)))
    assert list(found) == [subject]
    assert remedy in found[subject]


def test_too_far_and_turned_away(demo):
    assert "come within 1.1 m" in faults(recorded(demo, "probe/ada")[:3])["distance"]
    pipeline = new_pipeline()
    for frame in recorded(demo, "enroll/ada"):
        if view_angles(pipeline.process(frame)[0].sample.pose)[0] > 35:
            break
    assert "degrees to its right" in faults([frame])["angle"]


@pytest.mark.parametrize(("pitch", "remedy"), [(32, "raise"), (-32, "lower")])
def test_a_camera_that_is_too_low_or_too_high(head_model, pitch, remedy):
    actor = place(random_person(head_model, 5), facing_camera((0, 0, 0.6)), turn(0, pitch), {})
    assert remedy in faults(filmed([[actor]]))["angle"]
