"""Depth with colour beside it: depth verifies the face, and the picture says who it is."""

from dataclasses import replace

import numpy as np
import pytest

from face3d.enrolment.enrolment import enrol_samples
from face3d.frame import Picture
from face3d.geometry.rigid import make_pose
from face3d.io.sources import read_frames
from face3d.matching.pictured import clearest, in_picture
from tests.people import enrol, new_pipeline
from training import spoiling

PEOPLE = ("v02", "v06", "v12")


@pytest.fixture(scope="module")
def frames(data):
    def read(name, part, person):
        return list(read_frames(data / name / part / person))

    return read


@pytest.fixture(scope="module")
def knowing(frames):
    pipelines = {name: new_pipeline() for name in ("rap3df_v1", "rap3df_v1_rgbd")}
    for name, pipeline in pipelines.items():
        for person in PEOPLE:
            enrol(pipeline, person, frames(name, "enroll", person))
    return pipelines


@pytest.fixture
def own(frames):
    return frames("rap3df_v1_rgbd", "enroll", PEOPLE[0])[0]


@pytest.mark.parametrize("enrolled", ["rap3df_v1", "rap3df_v1_rgbd"])
@pytest.mark.parametrize("probed", ["rap3df_v1", "rap3df_v1_rgbd"])
def test_one_enrolment_serves_colour_and_infrared(frames, knowing, enrolled, probed):
    found = [
        (person, knowing[enrolled].process_still(frame)[0])
        for person in PEOPLE
        for frame in frames(probed, "probe", person)
    ]
    assert all(face.name in (None, person) and face.verified for person, face in found)
    assert np.mean([face.name == person for person, face in found]) >= 0.9


def test_where_there_is_colour_shape_alone_speaks_for_nobody(knowing, own):
    (face,) = knowing["rap3df_v1_rgbd"].process_still(own)
    assert ["embedding" in each.cues for each in face.candidates] == [True] * len(PEOPLE)


def test_what_was_stored_can_be_imported(knowing):
    samples = list(knowing["rap3df_v1_rgbd"].gallery.samples(PEOPLE[0]).values())
    assert [sample.is_photo for sample in samples] == [False, True]
    assert enrol_samples(new_pipeline(), "again", samples) == 2


def test_the_better_of_infrared_and_colour_is_used(frames, knowing, own):
    both = replace(own, intensity=frames("rap3df_v1", "enroll", PEOPLE[0])[0].intensity)
    pipeline = knowing["rap3df_v1"]
    dark = replace(both, picture=replace(own.picture, pixels=own.picture.pixels // 30))
    (face,) = pipeline.process_still(dark)
    assert (face.name, clearest(face.sample).is_photo) == (PEOPLE[0], False)
    sunlit = spoiling.saturated(face.sample, np.random.default_rng(0), (0.9, 0.9)).frame
    (face,) = pipeline.process_still(replace(sunlit, picture=own.picture))
    assert (face.name, clearest(face.sample).is_photo) == (PEOPLE[0], True)


@pytest.mark.parametrize("bend", [0.0, 3.0])
def test_colour_on_a_sheet_is_never_named(knowing, own, bend):
    pipeline = knowing["rap3df_v1_rgbd"]
    (face,) = pipeline.process_still(own)
    across = own.points()[..., 0] - face.position[0]
    noise = np.random.default_rng(0).normal(0, 0.002, across.shape)
    sheet = np.where(own.depth > 0, face.position[2] + bend * across**2 + noise, 0)
    assert face.name == PEOPLE[0]
    assert not any(f.name for f in pipeline.process_still(replace(own, depth=sheet.astype("f4"))))


def test_a_face_beside_a_head_is_not_that_heads(knowing, own):
    beside = replace(own.picture, from_depth=make_pose(np.eye(3), (0.07, 0.0, 0.0)))
    faces = knowing["rap3df_v1_rgbd"].process_still(replace(own, picture=beside))
    assert [in_picture(face.sample) for face in faces] == [None]
    assert not any("embedding" in each.cues for each in faces[0].candidates)


def test_a_print_that_only_the_colour_lens_sees_before_a_head_is_not_that_heads(knowing, own):
    """The lens is far to one side, and its picture happens to fit the head exactly."""
    pipeline, lens = knowing["rap3df_v1_rgbd"], own.picture.camera
    (face,) = pipeline.process_still(own)
    z, baseline = face.position[2], 0.2
    camera = replace(lens, cx=lens.cx + lens.fx * baseline / z)
    aside = Picture(own.picture.pixels, camera, make_pose(np.eye(3), (-baseline, 0.0, 0.0)))
    assert in_picture(pipeline.process_still(replace(own, picture=aside))[0].sample) is not None
    held = face.position * 0.6 + (0.4 * baseline, 0, 0)
    there = replace(own, depth=np.full_like(own.depth, held[2])).points() - held
    depth = np.where(np.abs(there[..., :2]).max(axis=2) < 0.04, held[2], own.depth).astype("f4")
    faces = pipeline.process_still(replace(own, depth=depth, picture=aside))
    assert [in_picture(face.sample) for face in faces] == [None]
