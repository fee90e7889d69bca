from dataclasses import replace

import numpy as np

from face3d.frame import Sample
from face3d.geometry.rigid import difference
from face3d.pipeline.warm_up import mean_face_frame
from face3d.registration import maps
from face3d.registration.align import UNITS, motion
from face3d.registration.mean_face import refine


def test_icp_comes_back_from_a_rough_start():
    frame, pose = mean_face_frame()
    rng = np.random.default_rng(0)
    for _ in range(20):
        fit = refine(frame, pose @ motion(rng.uniform(-2, 2, 6) * UNITS))
        shift, angle = difference(fit.pose, pose)
        assert shift < 0.002 and angle < 2 and fit.coverage > 0.9


def test_icp_stays_put_with_nothing_to_hold():
    frame, pose = mean_face_frame()
    fit = refine(replace(frame, depth=np.zeros_like(frame.depth)), pose)
    assert np.allclose(fit.pose, pose)
    assert fit.coverage == 0


def test_the_mean_face_has_flat_maps_despite_spikes_and_pinholes():
    frame, pose = mean_face_frame()
    damage = np.random.default_rng(0).choice([1, 0, 0.8], frame.depth.shape, p=[0.96, 0.02, 0.02])
    damaged = replace(frame, depth=(frame.depth * damage).astype(np.float32))
    relief, _, weight = maps.project(Sample(damaged, pose))[:, 10:65, 30:82]
    assert (weight > 0).mean() > 0.9
    assert np.abs(relief).mean() < 0.0005


def test_folding_gives_either_profile_the_same_maps():
    one_side = np.random.default_rng(0).random((3, 80, 112), np.float32) + 0.1
    one_side[..., :56] = 0
    assert np.allclose(maps.fold(one_side), one_side[..., 56:])
    assert np.allclose(maps.fold(one_side[..., ::-1]), one_side[..., 56:])
