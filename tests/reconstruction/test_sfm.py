from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.surfaces import Truth
from face3d.config.photos import PhotoSettings
from face3d.errors import Face3dError
from face3d.frame import Camera, Frame, Sample
from face3d.geometry.rigid import FACING_CAMERA, make_pose, transform, turn
from face3d.io.formats.photos import read_photo
from face3d.photos.landmarks import POINTS
from face3d.photos.perspective import stepped, zoomed
from face3d.photos.shapes import PhotoFace
from face3d.reconstruction.sfm import rebuild as sfm
from face3d.reconstruction.sfm.bundle import adjust, misses, triangulate
from face3d.reconstruction.sfm.features import Tracks
from face3d.tracking.in_colour import find_faces


@pytest.fixture
def faces_in(data, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(data / "yunet"))

    def faces(*patterns):
        frames = (read_photo(path) for pattern in patterns for path in sorted(data.glob(pattern)))
        return [found.photo for frame in frames for found in find_faces(frame, PhotoSettings(), 1)]

    return faces


def test_bundle_adjustment_finds_the_turns_and_the_lens_despite_wrong_matches():
    rng, lens = np.random.default_rng(0), Camera(600.0, 600.0, 240.0, 320.0, guessed=True)
    poses = [
        make_pose(FACING_CAMERA @ turn(yaw, yaw % 7), (0, 0, 0.35)) for yaw in range(-30, 31, 10)
    ]
    pixels = np.concatenate([lens.project(transform(pose, POINTS)) for pose in poses])
    pixels += rng.normal(0, 0.2, pixels.shape) + rng.normal(0, 8, pixels.shape) * (
        rng.random((len(pixels), 1)) < 0.05
    )
    photos, points = np.indices((len(poses), len(POINTS))).reshape(2, -1)
    faces = []
    for pose in poses:
        wrong, off = zoomed(lens, stepped(pose, rng.normal(0, [0.05] * 3 + [0.003] * 3)), 0.3)
        faces.append(PhotoFace(Frame.of_colour(np.zeros((1, 1, 3)), wrong), POINTS, POINTS, off))
    tracks = Tracks(points, photos, pixels)
    faces = adjust(faces, np.zeros(len(faces), int), tracks)
    assert faces[0].frame.camera.fx == pytest.approx(600, rel=0.04)
    assert np.median(np.abs(misses(faces, tracks, triangulate(faces, tracks)))) < 0.3
    found = [Sample(face.frame, face.pose).view for face in faces]
    true = [Sample(faces[0].frame, pose).view for pose in poses]
    assert np.degrees(np.arccos([found[0] @ found[-1], true[0] @ true[-1]])).std() < 0.5


def test_the_mannequin_comes_out_much_nearer_than_the_mean_head(data, head_model, faces_in, caplog):
    faces = faces_in("mannequin/photos/*")
    frame = faces[9].frame
    plain = replace(frame, colour=np.full_like(frame.colour, 150), label="fog")
    structure = sfm.reconstruct([*faces, replace(faces[9], frame=plain)])
    assert len(structure.faces) == 18 and "left out fog" in caplog.text
    truth, surface = Truth.mannequin(data / "mannequin"), structure.surface
    mean = truth.error(head_model.neutral, head_model.triangles)
    assert truth.error(surface.vertices, surface.triangles) < 0.7 * mean
    assert np.linalg.norm(surface.vertices[surface.vertices[:, 2].argmax()]) < 0.02  # the nose
    assert 0.12 < np.ptp(surface.vertices[:, 0]) < 0.17
    red, green, blue = np.median(surface.colours, axis=0)
    assert red > green > blue


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (["london/enroll/l002/*"], "too far apart"),
        (["london/enroll/l003/*"], "too far apart"),
        (["mannequin/photos/050.jpg"], "single photo"),
        (["mannequin/photos/050.jpg"] * 3, "shows no depth"),
    ],
)
def test_views_that_cannot_be_triangulated_are_refused(faces_in, patterns, cause):
    with pytest.raises(Face3dError, match=f"{cause}.*--method model"):
        sfm.reconstruct(faces_in(*patterns))
