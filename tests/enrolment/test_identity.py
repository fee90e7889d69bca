from datetime import datetime, timedelta

import pytest

from face3d.enrolment.identity import Judge, store
from face3d.errors import Face3dError
from face3d.face import Candidate
from face3d.matching.people import People


def test_an_enrolled_name_takes_a_face_only_at_the_threshold(demo_pipeline, demo_samples):
    judge, more = Judge(demo_pipeline), demo_samples["ada"][:1]
    judge.fits = lambda *_: [Candidate("ada", judge.threshold - 0.1)]
    with pytest.raises(Face3dError, match="does not agree"):
        store(judge, "ada", more, False, False)
    judge.fits = lambda *_: [Candidate("ada", judge.threshold + 0.1)]
    assert store(judge, "ada", more, False, False) == (1, [])


def test_an_expiry_that_would_shorten_a_stay_is_passed_over_with_a_note(
    demo_pipeline, demo_samples
):
    judge, more = Judge(demo_pipeline), demo_samples["ada"][:1]
    soon = datetime.now() + timedelta(hours=1)
    _, notes = store(judge, "ada", more, False, False, expires=soon)
    assert notes == ["ada keeps the expiry that they had: never"]
    assert store(judge, "ada", more, True, False, expires=soon) == (1, [])


def test_the_template_made_at_enrolment_is_the_one_that_the_samples_give(
    demo_pipeline, demo_samples
):
    stored = People(demo_pipeline.gallery, demo_pipeline.matcher).template("ada")
    store(Judge(demo_pipeline), "ada", demo_samples["ada"], True, False)
    made = demo_pipeline.people.template("ada")
    assert made.keys() == stored.keys()
    for key in made:
        assert made[key] == pytest.approx(stored[key], abs=1e-4)
