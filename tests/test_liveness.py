from dataclasses import replace

import numpy as np
import pytest

from face3d.face import Status
from face3d.liveness import measure_relief
from face3d.simulation import scenes
from face3d.simulation.actors import PRINTS
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from tests.people import new_pipeline, recorded


@pytest.mark.parametrize("kind", PRINTS)
def test_no_picture_passes_for_a_face(head_model, kind):
    pipeline = new_pipeline()
    for seed in range(25):
        scene = scenes.held_print(random_person(head_model, seed), seed, 1, kind, 0.35 + seed / 25)
        (shot,) = scenes.film(scene, seed)
        assert not measure_relief(shot.frame, shot.poses[0]).real
        assert not any(face.verified for face in pipeline.process_still(shot.frame))


def test_noise_does_not_give_a_picture_a_face(head_model):
    pipeline = new_pipeline()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        camera = TofCamera(noise=rng.uniform(0.005, 0.008), depth_blur=rng.choice([0, 1.5]))
        person, kind = random_person(head_model, seed), PRINTS[1 + seed % 2]
        for shot in scenes.film(
            scenes.held_print(person, seed, 8, kind, rng.uniform(0.6, 2)), seed, camera
        ):
            assert not any(face.verified for face in pipeline.process_still(shot.frame))


def test_real_faces_pass(head_model):
    pipeline = new_pipeline()
    for seed in range(25):
        distance = 0.35 + seed / 30
        (shot,) = scenes.film(
            scenes.walk_up(random_person(head_model, seed), seed, 1, distance), seed
        )
        assert [face.verified for face in pipeline.process_still(shot.frame)] == [True]


@pytest.mark.parametrize("kept", [0.0, 0.01, 0.03])
def test_too_little_depth_fails_closed(demo, demo_pipeline, kept):
    frames = recorded(demo, "probe/ada")
    (face,) = demo_pipeline.process(frames[-2])
    assert face.name == "ada"
    holes = np.random.default_rng(0).random(frames[-1].depth.shape) < kept
    sparse = replace(frames[-1], depth=frames[-1].depth * holes)
    relief = measure_relief(sparse, face.sample.pose)
    assert not (relief.real or relief.flat)
    assert all(face.status is Status.UNCERTAIN for face in demo_pipeline.process(sparse))
