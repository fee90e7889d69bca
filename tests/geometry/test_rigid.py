import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from face3d.geometry import rigid
from face3d.registration import cylinder

RNGS = [np.random.default_rng(seed) for seed in range(20)]


def test_rotations_agree_with_scipy():
    for rng in RNGS:
        vector = rng.normal(0, 1, 3)
        assert np.allclose(rigid.rotation_about(vector), Rotation.from_rotvec(vector).as_matrix())


def test_best_fit_recovers_a_motion():
    for rng in RNGS:
        pose = rigid.make_pose(rigid.rotation_about(rng.normal(0, 1, 3)), rng.normal(0, 1, 3))
        points = rng.normal(0, 1, (10, 3))
        assert np.allclose(rigid.best_fit(points, rigid.transform(pose, points)), pose)
        assert np.allclose(rigid.invert(pose) @ pose, np.eye(4))


def test_view_angles_undo_turn_anywhere_in_the_view():
    for rng in RNGS:
        position, yaw = rng.uniform((-0.5, -0.5, 0.5), (0.5, 0.5, 2)), rng.uniform(-85, 85)
        ahead = rigid.towards(position) @ rigid.FACING_CAMERA
        for angles in ((yaw, 0), (0, yaw)):
            pose = rigid.make_pose(ahead @ rigid.turn(*angles), position)
            assert rigid.view_angles(pose) == pytest.approx(angles, abs=1e-6)


def test_solve_agrees_with_numpy_and_stands_still_when_singular():
    for rng in RNGS:
        rows, gradient = rng.normal(0, 1, (30, 8)), rng.normal(0, 1, 8)
        assert np.allclose(
            rigid.solve(np.tril(rows.T @ rows), gradient), -np.linalg.solve(rows.T @ rows, gradient)
        )
    assert not rigid.solve(np.ones((6, 6)), np.ones(6)).any()


def test_a_step_is_bounded():
    for rng in RNGS:
        pose = np.eye(4)
        rigid.advance(pose, rng.normal(0, 100, 6), 0.1, 0.01)
        shift, angle = rigid.difference(pose, np.eye(4))
        assert shift <= 0.01 + 1e-9 and angle <= np.degrees(0.1) + 1e-6


def test_unrolling_undoes_rolling_up():
    radius = RNGS[0].uniform(0.06, 0.12, (cylinder.ROWS, cylinder.COLUMNS))
    points = cylinder.roll_up(radius)
    for row, column in RNGS[0].integers(0, radius.shape, (200, 2)):
        u, v, r = cylinder.unroll(*points[row, column])
        assert (u, v) == pytest.approx((column, row), abs=0.06)
        assert r == pytest.approx(radius[row, column])
