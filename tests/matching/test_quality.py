"""Poor looks are noticed, kept out of galleries, and never matched with each other."""

from dataclasses import replace

import numpy as np
import pytest

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.face import Status
from face3d.frame import Sample
from face3d.gallery.store import Gallery
from face3d.io.sources import read_frames
from face3d.matching.quality import POOR, Flaw, flaw_of
from face3d.pipeline import Pipeline
from face3d.registration.size import scaled
from tests.people import enrol, new_pipeline, recorded
from training import spoiling

FLAWS = {
    spoiling.masked: Flaw.COVERED,
    spoiling.in_sunglasses: Flaw.COVERED,
    spoiling.behind_a_hand: Flaw.COVERED,
    spoiling.saturated: Flaw.SATURATED,
    spoiling.noisy: Flaw.NOISY,
    spoiling.dark: Flaw.DARK,
    spoiling.blurred: Flaw.BLURRED,
}


@pytest.fixture(scope="module")
def real_looks(data):
    """In infrared and in colour, of people whom the network has not seen."""
    folders = [*sorted((data / "rap3df_v1" / "enroll").iterdir())[:10]]
    folders += sorted((data / "lfw" / "enroll").iterdir())[1:11]
    pipeline = new_pipeline()
    return [pipeline.process_still(next(iter(read_frames(f))))[0].sample for f in folders]


def spoilt(samples, spoil):
    rng = np.random.default_rng(0)
    strongly = {"share": (0.85, 0.95)} if spoil is spoiling.saturated else {}
    return [spoil(sample, rng, **strongly) for sample in samples]


def test_ordinary_looks_have_no_flaw(real_looks):
    assert {flaw_of(look) for look in real_looks} == {None}


@pytest.mark.parametrize("spoil", FLAWS)
def test_each_flaw_is_told_by_its_name(real_looks, spoil):
    looks = spoilt(real_looks, spoil)
    assert all(flaw_of(look, POOR) for look in looks)
    assert sum(flaw_of(look) is FLAWS[spoil] for look in looks) >= 0.7 * len(looks)


def test_the_scale_of_the_intensity_does_not_matter(demo_samples):
    for look in (demo_samples["ada"][0], *spoilt(demo_samples["ada"][:1], spoiling.noisy)):
        for scale in (1e-4, 1e3):
            frame = replace(look.frame, intensity=look.frame.intensity * np.float32(scale))
            assert flaw_of(Sample(frame, look.pose)) is flaw_of(look)


@pytest.mark.parametrize("spoil", [spoiling.saturated, spoiling.noisy, spoiling.in_sunglasses])
def test_a_refused_enrolment_says_what_to_change(demo_samples, spoil):
    frames = [look.frame for look in spoilt(demo_samples["ada"][:4], spoil)]
    with pytest.raises(Face3dError, match=FLAWS[spoil]):
        enrol(new_pipeline(), "ada", frames, stills=True)


@pytest.mark.parametrize("method", ["fused", "colored_icp", "pointnet", "embedding_svm"])
def test_two_poor_looks_never_match_even_if_they_are_the_same(demo_samples, method):
    pipeline = Pipeline(Gallery.in_memory(), Config(method=method))
    for spoil in (spoiling.saturated, spoiling.masked):
        looks = spoilt(demo_samples["ada"][:1], spoil)
        pipeline.gallery.add("ada", looks, replace=True)
        assert pipeline.match(looks)[0].score < 1e-6


def test_poor_samples_in_a_gallery_give_way_to_good_ones(demo, demo_pipeline, demo_samples):
    frame = recorded(demo, "probe/ada")[-1]
    before = demo_pipeline.process_still(frame)[0].candidates[0]
    demo_pipeline.gallery.add("ada", spoilt(demo_samples["ada"][:5], spoiling.saturated))
    after = demo_pipeline.process_still(frame)[0].candidates[0]
    assert (after.sample, after.score) == (before.sample, pytest.approx(before.score, abs=1e-3))


def test_a_look_that_proves_nothing_is_uncertain_and_says_why(demo, demo_samples):
    pipeline = new_pipeline()
    pipeline.gallery.add("ben", demo_samples["ben"])
    looks = sorted(demo_samples["ada"], key=lambda look: -look.view[2])
    for frame, status, why in (
        (looks[0].frame, Status.UNKNOWN, "fits nobody"),
        (looks[-1].frame, Status.UNCERTAIN, "turned too far"),
        (recorded(demo, "probe/stranger")[0], Status.UNCERTAIN, "too far away"),
        (spoilt(looks[:1], spoiling.noisy)[0].frame, Status.UNCERTAIN, "too noisy"),
    ):
        (face,) = pipeline.process_still(frame)
        assert (face.status, why in face.reason) == (status, True), face.reason


@pytest.mark.parametrize("method", ["colored_icp", "pointnet"])
def test_faces_of_the_same_odd_size_need_more_likeness(demo_samples, method):
    pipeline = Pipeline(Gallery.in_memory(), Config(method=method))
    for factor, is_odd in ((1.0, False), (1.3, True), (0.72, True)):
        ada, ben = (scaled(demo_samples[name][0], factor) for name in ("ada", "ben"))
        pipeline.gallery.add("ada", [ada], replace=True)
        assert (pipeline.match([ben])[0].cues.get("size", 0) < -2) == is_odd
