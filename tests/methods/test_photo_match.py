"""The default method where photos meet ToF frames."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.accuracy.london import samples_of
from face3d.enrolment.enrolment import enrol_samples
from face3d.enrolment.refresh import Refresher
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from face3d.simulation.photo import photo_session
from face3d.tracking.pattern import likeness, pattern
from tests.people import enrol, filmed, names, new_pipeline, spliced, without_intensity

CY, STRANGER = 71, 72


@pytest.fixture(scope="module")
def people(head_model):
    return {seed: random_person(head_model, seed) for seed in (CY, STRANGER)}


@pytest.fixture(scope="module")
def photo_samples(people):
    return samples_of(photo_session(people[CY], CY))


@pytest.fixture
def pipeline(demo_pipeline, photo_samples):
    demo_pipeline.gallery.add("cy", photo_samples)
    return demo_pipeline


def walk(people, seed):
    return filmed(scenes.walk_up(people[seed], seed, 20, 1.0))


def snapshot(people, seed):
    return photo_session(people[seed], seed, (15,), sitting=1)[0]


def test_a_tof_camera_knows_someone_from_their_photos(pipeline, people):
    *_, (last,) = map(pipeline.process, walk(people, CY))
    assert (last.name, last.verified) == ("cy", True)
    for frames in (walk(people, STRANGER), without_intensity(walk(people, STRANGER))):
        pipeline.reset()
        assert set(names(pipeline, frames)) == {None}


def test_a_print_of_them_is_still_fake(pipeline, people):
    faces = [
        f for frame in filmed(scenes.held_print(people[CY], 1, 5)) for f in pipeline.process(frame)
    ]
    assert {face.status for face in faces} == {Status.FAKE}


def test_a_name_from_colour_is_unverified_and_stays_with_its_face(pipeline, people):
    own, other = snapshot(people, CY), snapshot(people, STRANGER)
    empty = replace(own, colour=np.full_like(own.colour, 90))
    frames = spliced([own] * 3, [other] * 3, [own], [empty])
    faces = [pipeline.process(frame) for frame in frames]
    assert [[f.name for f in some] for some in faces] == [*[["cy"]] * 3, *[[None]] * 3, ["cy"], []]
    assert not any(face.verified for some in faces for face in some)
    assert faces[0][0].track == faces[2][0].track


def test_a_name_from_colour_never_passes_to_a_face_in_depth(pipeline, people):
    own = snapshot(people, CY)
    (seen,) = pipeline.process_still(own)
    x, y, z = seen.position
    standing = scenes.walk(people[STRANGER], np.array([x, y, z]), np.array([x, y, z]), 1)
    pipeline.reset()
    assert names(pipeline, spliced([own], filmed(standing))) == ["cy", None]


def test_a_photo_never_refreshes_a_model(pipeline, people):
    (face,) = pipeline.process_still(snapshot(people, CY))
    before = pipeline.gallery.revision
    Refresher(pipeline, period=0).offer([replace(face, threshold=-50)])
    assert (face.name, pipeline.gallery.revision) == ("cy", before)


def test_one_face_cannot_have_a_name_for_each_camera(pipeline, people):
    own, other = (filmed(scenes.head_turn(people[s], s, 12)) for s in (CY, STRANGER))
    with pytest.raises(Face3dError, match="already enrolled as cy"):
        enrol(pipeline, "di", own)
    with pytest.raises(Face3dError, match="does not agree"):
        enrol(pipeline, "cy", other)
    enrol(pipeline, "cy", own)
    for frame, is_photo in ((walk(people, CY)[-1], False), (snapshot(people, CY), True)):
        (face,) = pipeline.process_still(frame)
        assert face.name == "cy"
        assert pipeline.gallery.samples("cy")[face.candidates[0].sample].is_photo == is_photo


def test_one_persons_photos_and_anothers_frames_are_not_stored_as_one(demo_samples, photo_samples):
    pipeline = new_pipeline()
    with pytest.raises(Face3dError, match="may not show the same person"):
        enrol_samples(pipeline, "cy", [*photo_samples, *demo_samples["ada"]])
    assert not pipeline.gallery.names()


@pytest.mark.parametrize("seed", range(3))
def test_a_pattern_survives_light_and_a_small_shift(seed):
    skin, other = np.random.default_rng(seed).normal(0, 0.1, (2, 60, 80)).astype(np.float32)
    relit = 2 * np.roll(skin, (1, -2), (0, 1)) + np.linspace(0, 1, 80, dtype=np.float32)
    own, same, unlike = (pattern(x, np.ones_like(x)) for x in (skin, relit, other))
    assert likeness(own, same) > 0.95 > 0.25 > likeness(own, unlike)
    assert likeness(own, np.zeros_like(own)) == pytest.approx(0)
