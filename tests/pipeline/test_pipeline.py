import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from face3d.face import Status
from face3d.frame import Camera, Frame
from face3d.pipeline import Pipeline
from tests.people import enrol, names, new_pipeline, recorded, spliced, without_intensity


@pytest.mark.parametrize("name", ["ada", "ben"])
def test_names_someone_who_walks_up(demo, demo_pipeline, name):
    given = names(demo_pipeline, recorded(demo, f"probe/{name}"))
    assert set(given) <= {name, None}
    assert set(given[-20:]) == {name}


def test_a_stranger_is_unknown_and_still_has_candidates(demo, demo_pipeline):
    faces = [
        face for frame in recorded(demo, "probe/stranger") for face in demo_pipeline.process(frame)
    ]
    assert {face.name for face in faces} == {None}
    assert faces[-1].status is Status.UNKNOWN
    assert faces[-1].verified
    assert {candidate.name for candidate in faces[-1].candidates} == {"ada", "ben"}


def test_a_print_is_fake(demo, demo_pipeline):
    faces = [face for frame in recorded(demo, "spoof/ada") for face in demo_pipeline.process(frame)]
    assert len(faces) == 30
    assert {(face.status, face.name, face.verified) for face in faces} == {
        (Status.FAKE, None, False)
    }


def test_with_nobody_enrolled_a_face_is_unknown(demo):
    (face,) = new_pipeline().process(recorded(demo, "probe/ada")[-1])
    assert (face.status, face.candidates) == (Status.UNKNOWN, ())


def test_with_one_person_enrolled_only_they_are_named(demo, demo_pipeline):
    demo_pipeline.gallery.remove("ben")
    assert names(demo_pipeline, recorded(demo, "probe/ada"))[-1] == "ada"
    for other in ("ben", "stranger"):
        assert set(names(demo_pipeline, recorded(demo, f"probe/{other}"))) == {None}


@pytest.mark.parametrize("enrolled_with_intensity", [True, False])
def test_depth_alone_names_people(demo, demo_pipeline, enrolled_with_intensity):
    pipeline = demo_pipeline
    if not enrolled_with_intensity:
        pipeline = new_pipeline()
        for name in ("ada", "ben"):
            enrol(pipeline, name, without_intensity(recorded(demo, f"enroll/{name}")))
    for person, expected in (("ada", "ada"), ("ben", "ben"), ("stranger", None)):
        frames = recorded(demo, f"probe/{person}")
        given = names(pipeline, without_intensity(frames) if enrolled_with_intensity else frames)
        assert set(given) <= {expected, None}
        assert given[-1] == expected


@pytest.mark.parametrize("gain", [1e-4, 300.0])
def test_the_scale_of_intensity_does_not_matter(demo, demo_pipeline, gain):
    frame = recorded(demo, "probe/ada")[-1]
    (plain,) = demo_pipeline.process_still(frame)
    (scaled,) = demo_pipeline.process_still(
        replace(frame, intensity=frame.intensity * np.float32(gain))
    )
    assert scaled.candidates[0].score == pytest.approx(plain.candidates[0].score, abs=0.05)


def test_cues_add_up_to_the_score(demo, demo_pipeline):
    for frame in recorded(demo, "probe/ben"):
        for candidate in demo_pipeline.process(frame)[0].candidates:
            assert sum(candidate.cues.values()) == pytest.approx(candidate.score, abs=1e-4)
            assert candidate.sample in demo_pipeline.gallery.sample_ids(candidate.name)


@pytest.mark.parametrize("change", ["remove", "rename", "replace"])
def test_a_live_track_loses_a_changed_name_at_once(demo, demo_pipeline, demo_samples, change):
    frames, gallery = recorded(demo, "probe/ada"), demo_pipeline.gallery
    assert names(demo_pipeline, frames[:-1])[-1] == "ada"
    if change == "replace":
        gallery.add("ada", demo_samples["ben"], replace=True)
    else:
        gallery.remove("ada") if change == "remove" else gallery.rename("ada", "Ada King")
    assert names(demo_pipeline, frames[-1:]) == ["Ada King" if change == "rename" else None]


def test_frames_go_on_while_a_check_is_stuck(demo, demo_pipeline):
    frames, release = recorded(demo, "probe/ada")[-10:], threading.Event()
    with ThreadPoolExecutor(1) as executor:
        pipeline = Pipeline(demo_pipeline.gallery, demo_pipeline.config, executor)
        executor.submit(release.wait, 60)
        statuses = {pipeline.process(frame)[0].status for frame in frames[:-1]}
        release.set()
        executor.submit(int).result()
        assert statuses == {Status.UNCERTAIN}
        assert names(pipeline, frames[-1:]) == ["ada"]


def test_a_check_from_before_a_removal_gives_no_name(demo, demo_pipeline):
    frames, release = recorded(demo, "probe/ada")[-2:], threading.Event()
    with ThreadPoolExecutor(1) as executor:
        pipeline = Pipeline(demo_pipeline.gallery, demo_pipeline.config, executor)
        executor.submit(release.wait, 60)
        pipeline.process(frames[0])
        release.set()
        executor.submit(int).result()
        pipeline.gallery.remove("ada")
        (face,) = pipeline.process(frames[1])
    assert "ada" not in {face.name, *(candidate.name for candidate in face.candidates)}


def test_results_repeat(demo, demo_pipeline):
    def scores():
        demo_pipeline.reset()
        faces = [demo_pipeline.process(frame)[0] for frame in recorded(demo, "probe/ben")]
        return [candidate.score for face in faces for candidate in face.candidates]

    assert scores() == pytest.approx(scores())


def test_damaged_frames_give_no_wrong_name_and_the_next_good_one_works(demo, demo_pipeline):
    rng = np.random.default_rng(0)
    good, other = recorded(demo, "probe/ada")[-1], recorded(demo, "probe/stranger")[-1]
    shape = good.depth.shape
    for _ in range(60):
        depth, intensity, lens = other.depth.copy(), other.intensity, other.camera
        match rng.integers(7):
            case 0:
                depth *= rng.random(shape) < rng.random()
            case 1:
                depth += (rng.normal(0, 10 ** rng.uniform(-3, 0), shape) * (depth > 0)).astype(
                    np.float32
                )
            case 2:
                depth *= np.float32(10 ** rng.uniform(-1, 1))
            case 3:
                intensity = np.zeros(shape, np.float32)
            case 4:
                intensity = rng.random(shape, np.float32)
            case 5:
                lens = Camera(*10 ** rng.uniform(1, 4, 2), *rng.uniform(-500, 500, 2))
            case 6:
                depth[rng.random(shape) < 0.1] = 60.0
        faces = demo_pipeline.process_still(Frame(np.maximum(depth, 0), intensity, lens))
        assert all(face.name is None for face in faces)
    assert names(demo_pipeline, spliced([good])) == ["ada"]


def test_a_live_track_turns_uncertain_when_a_twin_is_enrolled(demo, demo_pipeline, demo_samples):
    frames = recorded(demo, "probe/ada")
    assert names(demo_pipeline, frames[:-1])[-1] == "ada"
    demo_pipeline.gallery.add("twin", demo_samples["ada"])
    assert demo_pipeline.process(frames[-1])[0].status is Status.UNCERTAIN
