import numpy as np
import pytest

from face3d.errors import Face3dError
from face3d.io.formats.ply import write_ply
from face3d.io.sources import read_cloud, read_frames
from tests.io.scene import assert_shows_the_scene, plain_frame

FRAME = plain_frame()
POINTS = FRAME.points().reshape(-1, 3)


@pytest.fixture(scope="module")
def open3d():
    return pytest.importorskip("open3d")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.pcd", {"write_ascii": True}),
        ("a.pcd", {}),
        ("a.pcd", {"compressed": True}),
        ("a.ply", {"write_ascii": True}),
        ("a.ply", {}),
    ],
)
def test_what_open3d_writes(open3d, tmp_path, name, options):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(POINTS))
    cloud.colors = open3d.utility.Vector3dVector(FRAME.intensity.reshape(-1, 1).repeat(3, 1) / 1500)
    open3d.io.write_point_cloud(str(tmp_path / name), cloud, **options)
    (frame,) = read_frames((tmp_path / name).rename(tmp_path / name.upper()))
    assert_shows_the_scene(frame, 1e-5)


def test_open3d_reads_our_ply(open3d, tmp_path):
    write_ply(
        tmp_path / "a.ply", POINTS, np.tile([255, 0, 51], (len(POINTS), 1)), more=POINTS[:, 0]
    )
    cloud = open3d.io.read_point_cloud(str(tmp_path / "a.ply"))
    assert np.array_equal(cloud.points, POINTS)
    assert np.allclose(cloud.colors, [1, 0, 0.2])


def test_real_pcl_files_agree_with_open3d(open3d, data):
    for path in (data / "pcl").glob("*.pcd"):
        columns = read_cloud(path)
        ours = np.column_stack([columns[axis].ravel() for axis in "xyz"])
        assert np.allclose(ours, open3d.io.read_point_cloud(str(path)).points, equal_nan=True)
    (frame,) = read_frames(data / "pcl" / "person.pcd")
    assert frame.camera.intrinsics == pytest.approx((525, 525, 319.5, 239.5))


def text_ply(path, count, body):
    fields = "".join(f"property {field}\n" for field in ("double x", "double y", "uchar red"))
    path.write_text(f"ply\nformat ascii 1.0\nelement vertex {count}\n{fields}end_header\n{body}")
    return path


def test_numbers_in_text_are_read_as_python_reads_them(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=400) * 10.0 ** rng.integers(-45, 40, 400)
    words = [format(value, rng.choice(["g", ".3f", "+.8E", ".17g"])) for value in values.tolist()]
    words += ["nan", "-NaN", "Inf", "-inf", ".5", "5.", "-0", "4294967295"]
    # The RealSense Viewer gives a point's colour a line of its own.
    rows = [f"{word}\t1{rng.choice([' ', ' ' + chr(10)])}255 \r\n# note\n" for word in words]
    columns = read_cloud(text_ply(tmp_path / "a.ply", len(rows), "".join(rows)))
    assert columns["x"][0] == pytest.approx(list(map(float, words)), 1e-14, 0, nan_ok=True)
    assert (columns["red"] == 255).all()


@pytest.mark.parametrize(
    "row", ["1 2 3 4", "1 2", "1,5 2 3", "1e 2 3", "- 2 3", "1 2 300", "1 2 0.5", "x 2 3"]
)
def test_a_row_of_text_that_does_not_fit_is_refused(tmp_path, row):
    with pytest.raises(Face3dError, match="header"):
        read_cloud(text_ply(tmp_path / "a.ply", 2, f"{row}\n10 20 30\n"))


def test_a_folder_of_clouds_is_a_video(tmp_path):
    for name in ("2.ply", "10.ply"):
        write_ply(tmp_path / name, POINTS, POINTS * 0, intensity=FRAME.intensity.ravel())
    assert [(f.label, f.stamp) for f in read_frames(tmp_path)] == [("2", 0), ("10", 1 / 30)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:-100], "cut off"),
        (lambda data: data.replace(b"38304", b"9" * 12), "size limit"),
        (lambda data: data.replace(b"float z", b"float w"), "needs the fields x, y and z"),
        (lambda data: b"hello", "not a PLY file"),
    ],
)
def test_causes(tmp_path, change, cause):
    path = tmp_path / "a.ply"
    write_ply(path, POINTS, POINTS * 0)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(Face3dError, match=f"a.ply: .*{cause}"):
        list(read_frames(path))
