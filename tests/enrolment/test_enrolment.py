import itertools
from dataclasses import replace

import numpy as np
import pytest

from face3d.enrolment import Enrolment
from face3d.enrolment.enrolment import enrol_samples
from face3d.enrolment.hints import Hint
from face3d.enrolment.refresh import LABEL, Refresher
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.frame import Sample
from face3d.geometry.rigid import view_angles
from face3d.simulation import scenes
from face3d.simulation.person import random_person
from tests.people import enrol, filmed, names, new_pipeline, recorded, spliced


def test_hints_lead_through_a_turn_from_ear_to_ear(demo):
    enrolment = Enrolment(pipeline := new_pipeline())
    steps = [(enrolment.add(frame), enrolment.progress) for frame in recorded(demo, "enroll/ada")]
    hints, progress = zip(*steps, strict=True)
    assert [hint for hint, _ in itertools.groupby(hints)] == [
        Hint.TURN_LEFT,
        Hint.TURN_RIGHT,
        Hint.DONE,
    ]
    assert list(progress) == sorted(progress)
    assert progress[-1] == 1
    assert enrolment.commit("ada") <= 20
    yaws = [view_angles(sample.pose)[0] for sample in pipeline.gallery.samples("ada").values()]
    assert min(yaws) < -40 and max(yaws) > 40 and abs(yaws[0]) < 10


def test_a_print_is_refused_even_after_the_real_face(demo):
    pipeline, paper = new_pipeline(), recorded(demo, "spoof/ada")
    for frames in (paper, spliced(recorded(demo, "enroll/ada"), paper)):
        with pytest.raises(Face3dError, match="a picture"):
            enrol(pipeline, "ada", frames, force=True)
    assert pipeline.gallery.names() == []


@pytest.mark.parametrize("stills", [False, True])
@pytest.mark.parametrize("others", [3, 20])
def test_a_change_of_person_is_refused(demo, stills, others):
    frames = spliced(recorded(demo, "enroll/ada")[:12], recorded(demo, "enroll/ben")[:others])
    with pytest.raises(Face3dError, match="same person"):
        enrol(new_pipeline(), "ada", frames, stills, force=True)


def test_a_lone_side_view_that_fits_badly_is_left_out(demo, caplog):
    frames = spliced(recorded(demo, "enroll/ada")[:4], recorded(demo, "enroll/ben")[33:34])
    assert enrol(new_pipeline(), "ada", frames, stills=True) == 4
    assert "left out 1 frames" in caplog.text


def test_poor_captures_are_refused_with_the_cause(head_model):
    a, b = random_person(head_model, 1), random_person(head_model, 2)
    left, right = np.array([-0.16, 0, 0.8]), np.array([0.16, 0, 0.8])
    cases = {
        Hint.NO_FACE: [[]] * 3,
        Hint.CLOSER: scenes.head_turn(a, frames=5, distance=1.6),
        Hint.TWO_FACES: scenes.together(
            scenes.walk(a, left, left, 3), scenes.walk(b, right, right, 3)
        ),
    }
    for hint, scene in cases.items():
        with pytest.raises(Face3dError, match=hint):
            enrol(new_pipeline(), "a", filmed(scene))


def test_a_name_takes_more_samples_only_of_its_own_face(demo, demo_pipeline):
    before = demo_pipeline.gallery.counts()["ada"]
    added = enrol(demo_pipeline, "ADA", recorded(demo, "probe/ada")[-10:])
    with pytest.raises(Face3dError, match="does not agree"):
        enrol(demo_pipeline, "ada", recorded(demo, "probe/stranger")[-10:])
    assert demo_pipeline.gallery.counts()["ada"] == before + added


def test_force_adds_a_look_that_is_matched_apart(demo, demo_pipeline, caplog):
    own, other = recorded(demo, "probe/ada")[-1], recorded(demo, "probe/stranger")
    (before,) = demo_pipeline.process_still(own)
    enrol(demo_pipeline, "ada", other[-15:-5], force=True)
    assert "kept as another look" in caplog.text
    first, second = (demo_pipeline.process_still(frame)[0] for frame in (own, other[-1]))
    assert (first.name, second.name) == ("ada", "ada")
    assert first.candidates[0].score == pytest.approx(
        before.candidates[0].score - np.log(2), abs=0.1
    )


def test_a_thin_enrolment_says_so(demo, caplog):
    frames = recorded(demo, "enroll/ada")
    enrol(new_pipeline(), "ada", frames)
    assert not caplog.messages
    enrol(new_pipeline(), "ada", frames[:1])
    assert "thin" in caplog.text


def test_replacing_gives_a_name_to_another_face(demo, demo_pipeline, caplog):
    enrol(demo_pipeline, "ada", recorded(demo, "enroll/ada"), replace=True)
    assert not caplog.messages
    frames = recorded(demo, "probe/stranger")
    enrol(demo_pipeline, "ada", frames[-15:-5], replace=True)
    assert "was a different one" in caplog.text
    assert names(demo_pipeline, frames[-1:]) == ["ada"]
    assert set(names(demo_pipeline, recorded(demo, "probe/ada"))) == {None}


def test_a_second_name_needs_force_and_then_twins_are_uncertain(demo, demo_pipeline):
    frames = recorded(demo, "enroll/ada")
    with pytest.raises(Face3dError, match="already enrolled as ada"):
        enrol(demo_pipeline, "twin", frames)
    enrol(demo_pipeline, "twin", frames[::2], force=True)
    faces = [demo_pipeline.process(frame)[0] for frame in recorded(demo, "probe/ada")]
    assert {face.name for face in faces} == {None}
    assert faces[-1].status is Status.UNCERTAIN


def test_samples_from_a_file_meet_the_same_checks(demo_pipeline, demo_samples):
    with pytest.raises(Face3dError, match="already enrolled as ben"):
        enrol_samples(demo_pipeline, "cy", demo_samples["ben"])
    with pytest.raises(Face3dError, match="same person"):
        enrol_samples(new_pipeline(), "cy", demo_samples["ada"][:3] + demo_samples["ben"][:3])


def test_a_model_is_refreshed_only_from_its_own_face_and_only_when_due(demo, demo_pipeline):
    def refreshed(recording, refresher):
        for frame in recorded(demo, recording)[-10:]:
            refresher.offer(demo_pipeline.process(frame))
        gallery = demo_pipeline.gallery
        return [n for n in gallery.names() for s in gallery.sample_info(n) if s.label == LABEL]

    assert refreshed("probe/ada", Refresher(demo_pipeline)) == []
    for recording in ("probe/stranger", "spoof/ada"):
        assert refreshed(recording, Refresher(demo_pipeline, period=0)) == []
    assert refreshed("probe/ada", Refresher(demo_pipeline, period=0)) == ["ada"]
    enrolled = demo_pipeline.gallery.counts()["ada"] - 1
    for _ in range(11):
        refreshed("probe/ada", Refresher(demo_pipeline, period=0))
    assert demo_pipeline.gallery.counts()["ada"] == enrolled + 10


def test_a_refreshed_sample_never_vouches_for_the_next(demo, demo_pipeline):
    frames, gallery = recorded(demo, "probe/stranger"), demo_pipeline.gallery
    slipped_in = demo_pipeline.process_still(frames[-2])[0].sample
    gallery.add("ada", [Sample(replace(slipped_in.frame, label=LABEL), slipped_in.pose)])
    before, faces = gallery.revision, demo_pipeline.process_still(frames[-1])
    Refresher(demo_pipeline, period=0).offer(faces)
    assert (faces[0].name, gallery.revision) == ("ada", before)
