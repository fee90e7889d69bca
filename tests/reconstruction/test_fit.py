from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.photos import errors
from benchmarks.accuracy.surfaces import Truth
from face3d.config import Config
from face3d.enrolment.album import one_persons_faces
from face3d.geometry.rigid import make_pose, transform, turn
from face3d.io.sources import read_frames
from face3d.reconstruction.fit import reconstruct
from face3d.simulation.person import random_person
from face3d.simulation.photo import photo_session


def test_the_mannequin_is_rebuilt_to_a_millimetre(data):
    photos = list(read_frames(data / "mannequin" / "photos"))
    own, mean = errors(photos, Truth.mannequin(data / "mannequin"))
    assert own <= min(1.0, 0.7 * mean)


@pytest.mark.parametrize("seed", [61, 62])
def test_a_simulated_head_is_rebuilt_to_a_millimetre(head_model, seed):
    person = random_person(head_model, seed)
    own, mean = errors(photo_session(person, seed), Truth.simulated(head_model, person.shape))
    assert own <= min(1.0, 0.7 * mean)


def test_the_measure_ignores_size_and_pose_but_not_shape(head_model):
    shape, other = (random_person(head_model, seed).shape for seed in (1, 2))
    truth, motion = (
        Truth.simulated(head_model, shape),
        make_pose(turn(3, -2, 2), (0.002, 0, -0.003)),
    )
    assert truth.error(transform(motion, 1.06 * shape), head_model.triangles) < 0.00005
    assert truth.error(other, head_model.triangles) > 0.0007


@pytest.mark.parametrize("yaw", [0, 85])
def test_one_grey_photo_gives_a_whole_head(head_model, yaw):
    (photo,) = photo_session(random_person(head_model, 61), 61, (yaw,))
    grey = replace(photo, colour=photo.colour[..., [1, 1, 1]].copy())
    surface = reconstruct(one_persons_faces([grey], Config())).surface
    assert np.linalg.norm(surface.vertices[head_model.landmarks[30]]) < 0.012
    assert 0.13 < np.ptp(surface.vertices[head_model.landmarks, 0]) < 0.17
    assert np.ptp(surface.colours, axis=1).max() == 0 < surface.colours.std()
