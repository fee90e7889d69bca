import cv2
import numpy as np
import pytest

from face3d.frame import Camera, Frame
from face3d.geometry.rigid import difference, make_pose, transform, turn
from face3d.photos.landmarks import VERTICES, locate
from face3d.simulation.actors import facing_camera
from face3d.simulation.colouring import random_colouring
from face3d.simulation.person import random_person
from face3d.simulation.photo import Lighting, Sitter, photograph, random_backdrop

LENS = Camera(320.0, 320.0, 159.5, 159.5)


@pytest.mark.parametrize(("seed", "yaw"), list(enumerate(range(-90, 91, 30))))
def test_poses_a_face_from_profile_to_profile(head_model, seed, yaw):
    rng, person = np.random.default_rng(seed), random_person(head_model, 40 + seed)
    pose = facing_camera((0.05, -0.02, 0.5)) @ make_pose(turn(yaw, *rng.normal(0, 8, 2)), (0, 0, 0))
    sitter = Sitter(person, random_colouring(person, seed), pose, np.eye(3), {})
    picture = photograph(sitter, LENS, random_backdrop(rng, 320, 320), Lighting.random(rng), rng)
    truth = LENS.project(transform(pose, person.shape[VERTICES]))
    face = locate(Frame.of_colour(picture, LENS), cv2.boundingRect(truth.astype(np.float32)))
    points = face.points + np.subtract(LENS.intrinsics, face.frame.camera.intrinsics)[2:]
    assert np.median(np.linalg.norm(points - truth, axis=1)) * 0.5 / LENS.fx < 0.004
    assert difference(face.pose, pose)[1] < 8


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("box", [(100, 100, 90, 120), (-500, -500, 30, 30), (0, 0, 5000, 5000)])
def test_a_box_on_nothing_is_no_face(level, box):
    assert locate(Frame.of_colour(np.full((320, 320, 3), level, np.uint8), LENS), box) is None
