from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from face3d.enrolment import Enrolment
from face3d.enrolment.hints import Hint, Obstructed
from face3d.errors import Face3dError
from face3d.io.sources import read_frames
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from face3d.views.visit import explain, thumbnail
from tests.people import filmed, new_pipeline, recorded, spliced, watched


@pytest.fixture(scope="module")
def pair(head_model):
    spots = np.array([-0.16, 0, 0.8]), np.array([0.16, 0, 0.8])
    walks = (scenes.walk(random_person(head_model, n), at, at, 6) for n, at in enumerate(spots, 1))
    return filmed(scenes.together(*walks))


def left_to_right(faces):
    return sorted(faces, key=lambda face: face.position[0])


def stored_stamps(pipeline, name):
    return [sample.frame.stamp for sample in pipeline.gallery.samples(name).values()]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("posing", [False, True])
def test_one_of_two_faces_is_enrolled(pair, side, posing):
    pipeline = new_pipeline()
    chosen = left_to_right(watched(pipeline, pair[:2])[-2:])[side]
    enrolment = Enrolment(pipeline, track=chosen.track)
    if posing:
        for frame in pair[2:5]:
            pipeline.process(frame)
            assert enrolment.follow(pipeline.in_view) is not Hint.TWO_FACES
    else:
        enrolment.recall()
    until = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    count = enrolment.commit("cy", spoken="Sigh", expires=until)
    assert (enrolment.track, count) == (chosen.track, len(pipeline.gallery.samples("cy")))
    assert pipeline.gallery.person("cy").expires == until
    faces = left_to_right(pipeline.process(pair[5]))
    assert (faces[side].spoken, faces[side].visitor, faces[1 - side].name) == ("Sigh", "", None)


def test_track_0_is_the_one_person_in_view(demo, pair):
    pipeline = new_pipeline()
    for frames, code in (([], "no_face"), (pair[:1], "two_faces")):
        watched(pipeline, frames)
        with pytest.raises(Obstructed) as refusal:
            Enrolment(pipeline).recall()
        assert refusal.value.hint.code == code
    enrolment = Enrolment(pipeline)
    for frame in spliced(recorded(demo, "probe/ada")[-3:], start=10):
        (face,) = pipeline.process(frame)
        enrolment.follow(pipeline.in_view)
    enrolment.commit("ada")
    assert enrolment.track == face.track


def test_a_missing_track_a_lost_one_and_a_print_are_refused(demo):
    pipeline = new_pipeline()
    with pytest.raises(Face3dError, match="no track 7"):
        Enrolment(pipeline, track=7)
    enrolment = Enrolment(
        pipeline, track=watched(pipeline, recorded(demo, "spoof/ada")[:3])[0].track
    )
    enrolment.recall()
    assert enrolment.follow(()) is Hint.LOST
    with pytest.raises(Obstructed, match=Hint.FAKE):
        enrolment.commit("ada")


@pytest.mark.parametrize("second", ["ada", "ben"])
@pytest.mark.parametrize("asked", ["before", "after"])
def test_looks_across_a_possible_swap_are_stored_only_if_they_are_the_same_face(
    demo, monkeypatch, second, asked
):
    monkeypatch.setattr("face3d.tracking.tracker._OTHER_FACE", 9.0)  # the track outlives the swap
    pipeline = new_pipeline()
    (track,) = {face.track for face in watched(pipeline, recorded(demo, "enroll/ada")[:2])}
    enrolment = Enrolment(pipeline, track=track)
    for frame in spliced(recorded(demo, f"enroll/{second}")[-2:], start=0.4):
        assert pipeline.process(frame)[0].track == track
        enrolment.follow(pipeline.in_view)
    enrolment = enrolment if asked == "before" else Enrolment(pipeline, track=track)
    enrolment.recall()
    enrolment.commit("cy")
    parts = {"before" if stamp < 0.3 else "after" for stamp in stored_stamps(pipeline, "cy")}
    assert parts == ({"before", "after"} if second == "ada" else {asked})


@pytest.mark.parametrize("first", ["ada", "ben"])
def test_a_visitors_earlier_looks_are_carried_over_only_if_they_are_the_same_face(
    demo, monkeypatch, first
):
    monkeypatch.setattr("face3d.pipeline.visitors._RETURNS", -99.0)  # all pass for the first
    pipeline = new_pipeline()
    earlier = watched(pipeline, recorded(demo, f"enroll/{first}")[:5])[-1]
    face = watched(pipeline, recorded(demo, "probe/ada")[-2:], 100)[-1]
    assert face.visitor == earlier.visitor != ""
    enrolment = Enrolment(pipeline, track=face.track)
    enrolment.recall()
    enrolment.commit("ada")
    assert (min(stored_stamps(pipeline, "ada")) < 100) == (first == "ada")


def test_a_visit_in_depth_with_colour_is_enrolled_with_its_photo(data):
    folder, pipeline = min((data / "rap3df_v1_rgbd" / "enroll").iterdir()), new_pipeline()
    (first,) = pipeline.process_still(*read_frames(folder))
    pipeline.reset()
    assert Enrolment.of_visit(pipeline, pipeline.recent()[0].id).commit("cy") == 2
    assert [sample.is_photo for sample in pipeline.gallery.samples("cy").values()] == [False, True]
    back = next(iter(read_frames(data / "rap3df_v1_rgbd" / "probe" / folder.name)))
    assert first.visitor
    assert pipeline.process_still(back)[0].name == "cy"


def test_a_colour_cameras_face_is_enrolled_from_its_track_but_never_from_a_visit(data):
    folder, pipeline = min((data / "london" / "enroll").iterdir()), new_pipeline()
    photo = max(
        read_frames(folder), key=lambda f: [x.sample.view[2] for x in pipeline.process_still(f)]
    )
    pipeline.reset()
    face = watched(pipeline, [photo] * 12)[-1]
    assert (face.visitor, face.engaged) == ("", False)
    with pytest.raises(Face3dError, match="depth did not show"):
        Enrolment.of_visit(pipeline, pipeline.recent()[0].id)
    enrolment = Enrolment(pipeline, track=face.track)
    enrolment.follow(pipeline.in_view)
    enrolment.commit("cy")
    (face,) = watched(pipeline, [photo], 0.4)
    assert face.name == "cy"
    assert explain(pipeline.gallery, face).matched.shape == thumbnail(face.sample).shape


def test_hint_codes_are_stable():
    codes = "no_face two_faces lost fake closer further hidden dark saturated noisy covered blurred"
    assert " ".join(hint.code for hint in Hint) == f"{codes} look_ahead turn_left turn_right done"
