from dataclasses import replace
from itertools import accumulate

import cv2
import numpy as np
import pytest
from scipy.spatial import ConvexHull

from face3d.face import Status
from face3d.simulation import scenes
from face3d.simulation.actors import PRINTS
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from face3d.tracking.liveness import Relief, measure_relief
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


def test_one_lucky_frame_does_not_verify_a_sheet_but_a_run_of_them_verifies_a_face():
    sheet, face = (Relief(share, 0.05, 0.5, patchy=0.1) for share in (0.1, 0.7))
    reliefs = list(accumulate([sheet, *[face] * 10], lambda old, new: new.after(old, 1 / 30)))
    assert face.real and not reliefs[1].real and reliefs[-1].real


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


@pytest.mark.parametrize("seed", range(6))
def test_a_picture_draped_over_a_head_is_never_named(demo_pipeline, demo_samples, seed):
    look = sorted(demo_samples["ada"], key=lambda look: -look.view[2])[2 * seed]
    frame, nose = look.frame, look.pose[:3, 3]
    depth = cv2.medianBlur(
        np.where(frame.depth > 0, frame.depth, 9).clip(0, nose[2] + 0.12).astype("f4"), 3
    )
    x, y, _ = np.moveaxis(replace(frame, depth=np.full_like(depth, nose[2])).points() - nose, 2, 0)
    under = (np.abs(x) < 0.075) & (np.abs(y) < 0.09)
    planes = ConvexHull(np.column_stack([x[under], y[under], depth[under]])).equations
    a, b, c, d = planes[planes[:, 2] < -0.2].T[..., None, None]
    sheet = np.max(-(a * x + b * y + d) / c, axis=0)
    sheet += np.random.default_rng(seed).normal(0, 0.0015, x.shape)
    draped = np.where((np.abs(x) < 0.085) & (np.abs(y) < 0.11), sheet, depth).astype(np.float32)
    assert demo_pipeline.process_still(frame)[0].name == "ada"
    faces = demo_pipeline.process_still(replace(frame, depth=draped))
    assert not any(face.name or face.verified for face in faces)
