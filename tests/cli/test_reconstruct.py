import shutil

import cv2
import numpy as np
import pytest

from face3d.io.formats.ply import read_ply
from face3d.io.sources import source_kind
from face3d.models.obj import obj_triangles, obj_vertices
from face3d.reconstruction.preview import SIDE, YAWS


@pytest.fixture
def album(data, tmp_path, monkeypatch):
    """Five close views, among a phone's other files."""
    (tmp_path / "models").mkdir()
    for name in ("yunet/yunet_n_dynamic.onnx", "ict_facekit/ict_facekit.npz"):
        (tmp_path / "models" / name.partition("/")[2]).symlink_to(data / name)
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path / "models"))
    (folder := tmp_path / "Zoë's photos").mkdir()
    for number in range(45, 70, 5):
        shutil.copyfile(data / f"mannequin/photos/0{number}.jpg", folder / f"IMG_{number}.JPG")
    (folder / "IMG_45.AAE").write_text("<plist/>")
    (folder / "IMG_99.JPG").write_bytes((folder / "IMG_45.JPG").read_bytes()[:5000])
    return folder


def test_one_photo_gives_a_private_coloured_ply_and_its_picture(face3d, album, tmp_path):
    result = face3d("reconstruct", album / "IMG_55.JPG", "-o", "out/Face.PLY")
    assert "from 1 of 1 photo" in result.out
    mesh, picture = sorted((tmp_path / "out").iterdir())
    assert [path.stat().st_mode & 0o777 for path in (mesh, picture)] == [0o600, 0o600]
    header, _, body = mesh.read_bytes().partition(b"end_header\n")
    vertices = read_ply(mesh.read_bytes())
    triangles = np.frombuffer(body[15 * vertices["x"].size :], "u1, 3<i4")
    assert f"element face {len(triangles)}\n".encode() in header
    assert set(triangles["f0"]) == {3} and triangles["f1"].max() < vertices["x"].size
    assert np.median(vertices["red"]) > np.median(vertices["blue"]) + 30
    views = cv2.imread(str(picture)).reshape(2, SIDE, len(YAWS), SIDE, 3)
    blue, _, red = views[:, SIDE // 2, len(YAWS) // 2, SIDE // 2].T.astype(int)
    assert red[0] > blue[0] + 20 and red[1] == blue[1] > 60


def test_sfm_writes_an_obj_among_the_photos_and_names_the_bad_one(face3d, album):
    result = face3d("reconstruct", *album.iterdir(), "-o", album / "face.obj", "--method", "SfM")
    assert "from 5 of 6 photo" in result.out and "IMG_99.JPG" in result.err
    lines = (album / "face.obj").read_bytes().splitlines()
    corners = obj_vertices(lines)[obj_triangles(lines)]
    outwards = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (outwards[:, 2] > 0).mean() > 0.9 and len(lines[0].split()) == 7
    assert source_kind(album) == "photos"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "face.stl"], "must end in .ply or .obj"),
        (["-o", "old.ply"], "--overwrite"),
        (["-o", "old.ply/face.ply"], "not a writable folder"),
        (["-o", "face.ply", "nowhere.jpg"], "nowhere.jpg: No such file"),
        (["-o", "face.ply", "old.ply"], "old.ply: is not a photo"),
        (["-o", "face.ply", "--method", "fused"], "invalid choice"),
    ],
)
def test_mistakes_are_refused_before_any_work(face3d, album, tmp_path, arguments, cause):
    (tmp_path / "old.ply").write_text("mine")
    error = face3d("reconstruct", album, *arguments, status=2).err
    assert cause in error and error.count("\n") == 1
    assert (tmp_path / "old.ply").read_text() == "mine" and not list(tmp_path.glob("*.png"))


def test_a_failure_leaves_the_old_mesh(face3d, album, tmp_path):
    (tmp_path / "old.ply").write_text("mine")
    options = "-o", "old.ply", "--overwrite", "--method", "sfm"
    assert "single photo" in face3d("reconstruct", album / "IMG_55.JPG", *options, status=2).err
    (tmp_path / "models" / "ict_facekit.npz").unlink()
    assert "models fetch photos" in face3d("reconstruct", album, *options[:3], status=2).err
    assert (tmp_path / "old.ply").read_text() == "mine"
