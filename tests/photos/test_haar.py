import cv2
import numpy as np
import pytest

from face3d.config.photos import PhotoSettings
from face3d.io.formats.photos import read_photo
from face3d.models import catalogue
from face3d.photos.detector import detect_faces
from face3d.photos.haar_cascade import Cascade

HAAR = PhotoSettings(detector="haar")


def cascade_xml(*halves):
    """A stage for each half of the window, which must be much the brighter one."""
    stages = "".join(
        "<_><maxWeakCount>1</maxWeakCount><stageThreshold>0.5</stageThreshold><weakClassifiers><_>"
        f"<internalNodes>0 -1 {i} 0.45</internalNodes><leafValues>0 1</leafValues>"
        "</_></weakClassifiers></_>"
        for i in range(len(halves))
    )
    features = "".join(f"<_><rects><_>0 0 20 20 -1.</_><_>{h} 2.</_></rects></_>" for h in halves)
    return (
        "<opencv_storage><cascade><height>20</height><width>20</width>"
        f"<stages>{stages}</stages><features>{features}</features></cascade></opencv_storage>"
    )


def test_a_window_must_pass_every_stage_at_any_contrast(tmp_path):
    (tmp_path / "corner.xml").write_text(cascade_xml("0 0 10 20", "0 0 20 10"))
    cascade = Cascade.load(tmp_path / "corner.xml")
    ys, xs = np.indices((20, 20))
    corner = (xs < 10) & (ys < 10)
    for pattern, level, passes in [
        (corner, 200, True),
        (corner, 40, True),
        (corner, 12, False),  # too flat to try
        (xs < 10, 200, False),
        (ys < 10, 200, False),
    ]:
        assert len(cascade.windows((pattern * level + 30).astype(np.uint8), 1)) == passes


def test_the_profile_cascade_is_tried_on_both_sides(tmp_path, monkeypatch):
    monkeypatch.setenv("FACE3D_MODELS", str(tmp_path))
    (tmp_path / catalogue.HAAR_FRONTAL).write_text(cascade_xml("0 0 20 10", "0 10 20 10"))  # never
    (tmp_path / catalogue.HAAR_PROFILE).write_text(cascade_xml("0 0 10 20", "0 0 20 10"))
    picture = np.zeros((80, 120, 3), np.uint8)
    picture[:40, :40] = 200
    left, right = (detect_faces(cv2.flip(picture, 1) if f else picture, HAAR) for f in (0, 1))
    assert left and left[0].centre[0] < 60
    assert right[0].centre == pytest.approx((120 - left[0].centre[0], left[0].centre[1]))


@pytest.fixture
def cascades():
    paths = [
        catalogue.find_model(name) for name in (catalogue.HAAR_FRONTAL, catalogue.HAAR_PROFILE)
    ]
    if None in paths:
        pytest.skip("needs `face3d models fetch haar`, or OpenCV 4's wheel")
    return paths


def test_real_faces_are_found_from_the_front_and_from_both_sides(data, cascades):
    for view in ("front", "left_3quarter", "right_3quarter"):
        picture = read_photo(data / f"london/enroll/l002/neutral_{view}.jpg").colour
        (found,) = detect_faces(picture, HAAR)
        assert np.abs(np.subtract(found.centre, 337)).max() < 90 and 220 < found.size < 420


def test_it_passes_the_windows_that_opencv_4_does(data, cascades):
    if not hasattr(cv2, "CascadeClassifier"):
        pytest.skip("OpenCV 5 runs no cascades")
    ours, theirs, count = Cascade.load(cascades[0]), cv2.CascadeClassifier(str(cascades[0])), 0
    for path in sorted(data.glob("london/enroll/*/neutral_front.jpg"))[:10]:
        grey = cv2.resize(cv2.imread(str(path), 0), (48, 48), interpolation=cv2.INTER_AREA)
        expected = [
            box[:2].tolist() for box in theirs.detectMultiScale(grey, 1.1, 0, 0, (20, 20), (20, 20))
        ]
        assert sorted(ours.windows(grey, 2).tolist()) == sorted(expected)
        count += len(expected)
    assert count > 5
