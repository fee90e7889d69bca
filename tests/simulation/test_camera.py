from dataclasses import replace

import numpy as np
import pytest

from face3d.geometry.mesh import grid_mesh
from face3d.geometry.rigid import FACING_CAMERA, make_pose
from face3d.simulation.camera import TofCamera


def board(distance, half=2.0, albedo=0.5):
    line = np.linspace(-half, half, 41)
    flat = grid_mesh(line[None], -line[:, None], np.zeros((1, 1)), albedo)
    return flat.moved(make_pose(FACING_CAMERA, (0, 0, distance)))


def capture(*meshes, camera=None):
    return (camera or TofCamera()).capture(meshes, np.random.default_rng(0))


def test_noise_grows_and_light_fades_with_distance():
    near, far = (capture(board(distance)).crop((92, 65, 40, 40)) for distance in (0.7, 1.4))
    close, distant = (frame.depth[frame.depth > 0] for frame in (near, far))
    assert (close.mean(), distant.mean()) == pytest.approx((0.7, 1.4), abs=0.0005)
    assert distant.std() / close.std() == pytest.approx(2, rel=0.15)
    assert near.intensity.mean() / far.intensity.mean() == pytest.approx(4, rel=0.03)


def test_pixels_fly_at_edges_and_only_there():
    depth = capture(board(0.6, 0.1), board(1.2)).depth
    rows, columns = np.nonzero((depth > 0.65) & (depth < 1.15))
    assert len(rows) > 100
    assert np.allclose(np.maximum(abs(rows - 85), abs(columns - 111.5)), 35, atol=2)


def test_black_things_drop_out_and_skin_reads_too_far():
    assert not capture(board(1.0, albedo=0.005)).depth.any()
    skin = capture(replace(board(1.0), skin=1.0))
    assert skin.depth[75:95, 100:120].mean() == pytest.approx(1.011, abs=0.001)
