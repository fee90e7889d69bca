import logging
from dataclasses import replace

import numpy as np
import pytest

from face3d.config import Config
from face3d.enrolment import album as selection
from face3d.enrolment.album import one_persons_faces
from face3d.errors import Face3dError
from face3d.frame import Frame
from face3d.io.formats.photos import guessed_camera, read_photo
from face3d.photos.perspective import shrunk_by
from tests.people import enrol, new_pipeline

VIEWS = ("front", "left_3quarter", "left_profile", "right_3quarter", "right_profile")


@pytest.fixture
def photo(data):
    """Of people whom no weights have seen."""
    people = sorted((data / "london" / "enroll").iterdir())[1::2]

    def read(person, view, label=None):
        frame = read_photo(people[person] / f"neutral_{view}.jpg")
        return replace(frame, label=label or view)

    return read


def test_names_and_leaves_out_what_cannot_be_used(photo, caplog):
    front, other = photo(0, "front"), photo(1, "front", "other")
    unusable = {
        "no face was found": Frame.of_colour(front.colour[:90].copy(), front.camera, 0, "wall"),
        "several faces": Frame.of_colour(
            np.hstack([front.colour, other.colour]), front.camera, 0, "two"
        ),
        "too small": replace(shrunk_by(front, 0.17), label="far"),
        "someone else": other,
    }
    with caplog.at_level(logging.WARNING):
        faces = one_persons_faces(
            [*unusable.values(), *(photo(0, view) for view in VIEWS)], Config()
        )
    assert [face.frame.label for face in faces] == list(VIEWS)
    for (why, frame), message in zip(unusable.items(), caplog.messages, strict=True):
        assert frame.label in message
        assert why in message


def test_refuses_two_people_with_a_photo_each(photo):
    with pytest.raises(Face3dError, match="theirs does not agree with ours"):
        one_persons_faces([photo(2, "front", "ours"), photo(3, "front", "theirs")], Config())


def test_says_why_no_photo_is_usable(photo):
    with pytest.raises(Face3dError, match="no photo is usable: the face is too small"):
        one_persons_faces([shrunk_by(photo(0, "front"), 0.17)], Config())


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_face_on_its_side_is_found_and_known(photo, quarters):
    turned = np.ascontiguousarray(np.rot90(photo(0, "left_3quarter").colour, quarters))
    frames = [photo(0, "front"), Frame.of_colour(turned, guessed_camera(*turned.shape[1::-1]))]
    assert len(one_persons_faces(frames, Config())) == 2


def test_every_face_of_a_group_is_found(photo):
    portraits = [shrunk_by(photo(person, "front"), 0.4).colour for person in range(20)]
    group = np.vstack([np.hstack(portraits[first::4]) for first in range(4)])
    frame = Frame.of_colour(group, guessed_camera(*group.shape[1::-1]))
    assert len(new_pipeline().process_still(frame)) == 20


def test_of_many_photos_every_view_stays(photo, monkeypatch):
    monkeypatch.setattr(selection, "MOST_KEPT", 4)
    frames = [photo(4, view) for view in (*VIEWS[:3], *["front"] * 5)]
    labels = [face.frame.label for face in one_persons_faces(frames, Config())]
    assert (len(labels), set(labels)) == (4, set(VIEWS[:3]))


def test_a_face_in_a_photo_has_no_depth_until_it_is_stored(photo):
    pipeline = new_pipeline()
    (face,) = pipeline.process_still(photo(0, "front"))
    assert not face.sample.frame.depth.any() and face.sample.frame.intensity is None
    enrol(pipeline, "a", [photo(0, "front")])
    (stored,) = pipeline.gallery.samples("a").values()
    assert stored.frame.depth.any()
