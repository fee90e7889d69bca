import numpy as np
import pytest

from face3d.geometry.rigid import difference, make_pose, turn
from face3d.registration import icp
from face3d.registration.cloud import INTENSITY, SCALES, downsample, moved, pyramid
from face3d.registration.target import GRADIENT, NORMAL, look_up, make_target

VOXEL, PARK = 0.003, 0.968
SLIP = make_pose(turn(6, -4, 3), (0.006, -0.004, 0.005))


def make_cloud(points, intensity=None):
    shades = np.zeros(len(points)) if intensity is None else intensity
    return np.column_stack([points, shades, np.ones(len(points))]).astype(np.float32)


def sheet(relief=1.0, painted=True, seed=0):
    """A bumpy, patterned patch the size of a face."""
    x, y = np.random.default_rng(seed).uniform(-0.07, 0.07, (2, 12_000))
    z = relief * (0.02 * np.exp(-((x / 0.02) ** 2) - (y / 0.03) ** 2) - 5 * x**2 - 2 * y**2)
    paint = 0.02 * (np.sin(70 * x + 1) + np.cos(55 * y) + np.sin(120 * (x + y)))
    return make_cloud(np.column_stack([x, y, z]), paint if painted else None)


def register(source, target, weight=PARK):
    return icp.register(pyramid(source, VOXEL), make_target(pyramid(target, VOXEL), VOXEL), weight)


def assert_near(pose, truth, metres=0.0003, degrees=0.4):
    shift, angle = difference(pose, truth)
    assert shift < metres
    assert angle < degrees


def test_downsampling_gives_each_voxel_s_mean():
    cloud = make_cloud(np.array([[0, 0, 0], [0.001, 0, 0], [0, 0, 0.05]]), np.array([1, 3, 7]))
    expected = [[0.0005, 0, 0, 2, 1], [0, 0, 0.05, 7, 1]]
    assert downsample(cloud, 0.01) == pytest.approx(np.array(expected))


def test_tangent_planes_have_the_surface_s_normal_and_gradient():
    flat = sheet(relief=0)
    flat[:, INTENSITY] = 2 * flat[:, 0]
    tilt = turn(50, 20)
    level = make_target(pyramid(moved(flat, make_pose(tilt, (0, 0, 0))), VOXEL), VOXEL)[-1]
    assert np.median(level.planes[:, NORMAL : NORMAL + 3], axis=0) == pytest.approx(
        tilt[:, 2], abs=1e-3
    )
    assert np.median(level.planes[:, GRADIENT:], axis=0) == pytest.approx(2 * tilt[:, 0], abs=0.1)


def test_the_table_finds_a_point_about_as_near_as_the_nearest():
    level = make_target(pyramid(sheet(), VOXEL), VOXEL)[-1]
    queries = sheet(seed=1)[:300, :3] + np.float32([0, 0, 0.002])
    found = look_up(level, queries.T.copy())
    distances = np.linalg.norm(queries[:, None] - level.planes[:, :3], axis=2)
    extra = distances[np.arange(300), found] - distances.min(axis=1)
    assert found.min() >= 0
    assert extra.max() < np.sqrt(3) * VOXEL
    assert extra.mean() < 0.15 * VOXEL
    assert (
        look_up(level, np.float32([[0, 9, np.nan], [0, 0, 0], [0.05, 0, 0]])).tolist() == [-1] * 3
    )


@pytest.mark.parametrize("weight", [PARK, 1.0])
def test_a_known_motion_is_recovered(weight):
    fit = register(sheet(), moved(sheet(seed=1), SLIP), weight)
    assert_near(fit.pose, SLIP)
    assert fit.fitness > 0.97
    assert fit.geometric_error < 0.0002
    assert fit.correlation > 0.99


def test_intensity_holds_what_shape_leaves_free():
    slide = make_pose(turn(0, 0, 4), (0.006, 0.004, 0))
    source, target = sheet(relief=0), moved(sheet(relief=0, seed=1), slide)
    assert_near(register(source, target).pose, slide)
    assert_near(register(source, target, 1.0).pose, np.eye(4))


def test_half_a_face_is_not_dragged_towards_the_edge():
    target = sheet(seed=1)
    fit = register(sheet(), moved(target[target[:, 0] < 0.01], SLIP))
    assert_near(fit.pose, SLIP, 0.0005, 0.6)
    assert 0.5 < fit.fitness < 0.68


@pytest.mark.parametrize("painted", [(False, False), (True, False), (False, True)])
def test_a_cloud_with_no_colour_is_registered_by_shape(painted):
    fit = register(sheet(painted=painted[0]), moved(sheet(painted=painted[1], seed=1), SLIP))
    assert_near(fit.pose, SLIP)
    assert fit.correlation is None


@pytest.mark.parametrize("count", [0, 1, 12_000])
def test_no_overlap_is_no_match(count):
    far = moved(sheet(), make_pose(np.eye(3), (0, 0, 0.3)))[:count]
    for fit in (register(sheet(), far), register(far, sheet())):
        assert (fit.fitness, fit.area, fit.geometric_error) == (0, 0, np.inf)
        assert fit.correlation is None
        assert np.isnan(fit.residuals).all()
        assert np.array_equal(fit.pose, np.eye(4))


@pytest.mark.parametrize("seed", range(20))
def test_it_never_jumps_metres_from_a_good_start(seed):
    """Flat, thin or noisy clouds with wild intensities make the equations nearly singular."""
    rng = np.random.default_rng(seed)
    clouds = [
        sheet(relief=rng.choice([0, 1]), seed=seed + i)[: rng.choice([40, 4000])] for i in (0, 1)
    ]
    for cloud in clouds:
        cloud[:, 1] *= rng.choice([0, 1, 1])
        cloud[:, INTENSITY] = rng.normal(0, rng.choice([1e-6, 1, 65535]), len(cloud))
    pose = register(*clouds, rng.choice([0, PARK, 1])).pose
    assert pose[:3, :3] @ pose[:3, :3].T == pytest.approx(np.eye(3), abs=1e-9)
    assert difference(pose, np.eye(4))[0] <= VOXEL * np.dot(icp.ITERATIONS, SCALES)


def test_a_room_is_refused():
    with pytest.raises(ValueError, match="too many voxels"):
        pyramid(make_cloud(np.array([[0, 0, 0], [0, 0, 5.0]])), VOXEL)


@pytest.mark.parametrize("coloured", [True, False], ids=["colored", "point_to_plane"])
def test_poses_agree_with_open3d_s_on_the_same_clouds(head_model, coloured):
    pytest.importorskip("open3d", exc_type=ImportError)
    from benchmarks import open3d_icp, pair

    errors = []
    for seed in range(12):
        clouds = pair.simulated_pair(head_model, seed)
        ours = icp.register(*pair.prepare_ours(clouds), PARK if coloured else 1.0).pose
        reference = open3d_icp.colored_icp if coloured else open3d_icp.point_to_plane
        theirs = reference(*pair.prepare_open3d(clouds)).transformation
        assert_near(ours, theirs, 0.001, 1.0)
        errors.append((clouds.error(ours), clouds.error(theirs)))
    ours, theirs = np.mean(errors, axis=0)
    assert ours < min(1.2 * theirs, 0.001)
