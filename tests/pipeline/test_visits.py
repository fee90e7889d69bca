from dataclasses import replace

import numpy as np
import pytest

from face3d.enrolment import Enrolment
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.frame import Picture
from face3d.pipeline import visits
from face3d.pipeline.presence import Presence
from face3d.views.visit import explain, thumbnail
from tests.people import new_pipeline, recorded, watched


@pytest.fixture
def morning(demo, demo_pipeline):
    """Ada, a print of her, and a stranger who is still in view."""
    for start, name in ((0, "probe/ada"), (10, "spoof/ada"), (20, "probe/stranger")):
        watched(demo_pipeline, recorded(demo, name)[-8:], start)
    return demo_pipeline


def test_recent_visits_tell_who_came_and_why(morning):
    stranger, fake, ada = morning.recent()
    assert [(v.face.status, v.in_view, v.enrollable) for v in (stranger, fake, ada)] == [
        (Status.UNKNOWN, True, True),
        (Status.FAKE, False, False),
        (Status.RECOGNIZED, False, True),
    ]
    assert stranger.face.visitor
    assert (fake.began, fake.ended) == pytest.approx((10, 10 + 7 / 30))
    assert morning.visit(ada.id).face.person_id == morning.gallery.person("ada").id
    picture = thumbnail(ada.face.sample, 96)
    assert picture.shape == (96, 96, 3)
    assert picture[32:64, 32:64].mean() > 2 * picture[:8, :8].mean()
    own, other = (explain(morning.gallery, each.face) for each in (ada, stranger))
    assert own.candidate.sample in morning.gallery.sample_ids("ada")
    assert own.rms < other.rms


def test_a_visit_is_enrolled_under_the_usual_checks(demo, morning):
    stranger, fake, ada = morning.recent()
    morning.idle(5)
    with pytest.raises(Face3dError, match="a picture"):
        Enrolment.of_visit(morning, fake.id)
    with pytest.raises(Face3dError, match="does not agree"):
        Enrolment.of_visit(morning, stranger.id).commit("ada")
    with pytest.raises(Face3dError, match="already enrolled as ada"):
        Enrolment.of_visit(morning, ada.id).commit("cy")
    assert Enrolment.of_visit(morning, stranger.id).commit("cy")
    assert morning.visit(stranger.id).face.name == "cy"
    assert watched(morning, recorded(demo, "probe/stranger")[-12:-9], 30)[-1].name == "cy"


def test_visits_follow_a_rename_and_go_with_a_removal(morning):
    ada = morning.recent()[-1]
    morning.gallery.rename("ada", "Ada King")
    morning.idle(0)
    assert morning.visit(ada.id).face.name == "Ada King"
    morning.gallery.remove("Ada King")
    with pytest.raises(Face3dError, match="no longer remembered"):
        morning.visit(ada.id)
    (stranger,) = morning.recent()  # the print of her has gone too
    assert [candidate.name for candidate in stranger.face.candidates] == ["ben"]


@pytest.mark.parametrize("change", ["rename", "merge"])
def test_a_face_in_view_keeps_its_name_without_a_check(demo, demo_pipeline, change, monkeypatch):
    frames, gallery, presence = recorded(demo, "probe/ada")[-6:], demo_pipeline.gallery, Presence(3)
    faces = watched(demo_pipeline, frames[:3])
    assert [event.kind for event in presence.update(faces[-1:], 0)] == ["arrived"]
    name = "Ada King" if change == "rename" else "ben"
    getattr(gallery, change)("ada", name)
    gallery.set_spoken(name, "Countess")
    monkeypatch.setattr("face3d.pipeline.evidence.Evidence.due", lambda *_: False)
    for face in watched(demo_pipeline, frames[3:], 0.1):
        assert (face.name, face.spoken) == (name, "Countess")
        assert face.person_id == gallery.person(name).id
        assert presence.update([face], 0.1) == []


def test_a_visit_keeps_only_the_head_of_a_picture_and_all_keep_to_a_budget(demo, monkeypatch):
    pipeline, frame = new_pipeline(), recorded(demo, "probe/ada")[-1]
    pixels = np.pad(frame.intensity, ((0, 900), (0, 900)))
    frame = replace(frame, picture=Picture(pixels, frame.camera))
    monkeypatch.setattr(visits, "_BUDGET", 500_000)
    for _ in range(12):
        pipeline.process_still(frame)
    pipeline.reset()
    kept = pipeline.recent()
    assert 1 < len(kept) < 12
    assert kept[0].face.sample.frame.picture.pixels.size < frame.intensity.size
