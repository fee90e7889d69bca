from face3d.config import Config
from face3d.config.loading import load_config
from face3d.enrolment.identity import turned_away
from face3d.evaluation.grouping import group_by_face, usable
from face3d.io.sources import read_frames
from tests.people import new_pipeline, recorded


def test_visits_are_grouped_by_face_whatever_threshold_is_being_tuned(demo):
    pipeline, looks = new_pipeline(), {"no face": []}
    for name in ("ada", "ben", "stranger"):
        for index, frame in enumerate(recorded(demo, f"probe/{name}")[-12::4]):
            looks[f"{name} {index}"] = usable(pipeline.process_still(frame)[0])
    for threshold in (-20, 100):
        groups = group_by_face(looks, load_config(None, {"decision.threshold": threshold}))
        assert all(first.split()[0] == visit.split()[0] for visit, first in groups.of.items())
        assert len(set(groups.of.values())) == 4
        assert sorted(visit.split()[0] for visit in groups.distinct) == ["ada", "ben", "stranger"]


def test_a_print_gives_no_look_and_a_profile_counts_as_nobody(demo, demo_samples):
    (face,) = new_pipeline().process_still(recorded(demo, "spoof/ada")[-1])
    assert usable(face) == []
    profile = max(demo_samples["ada"], key=turned_away)
    assert group_by_face({"1": [profile]}, Config()).distinct == set()


def test_real_people_in_many_poses_are_not_counted_twice(data):
    pipeline, looks = new_pipeline(), {}
    for folder in sorted((data / "kinect2/probe").iterdir())[:4]:
        for frame in list(read_frames(folder))[::8]:
            for face in pipeline.process_still(frame)[:1]:
                looks[f"{folder.name}/{frame.label}"] = usable(face)
    groups = group_by_face(looks, Config())
    counted = [visit.split("/")[0] for visit in groups.distinct]
    assert 3 <= len(counted) == len(set(counted))
    assert len(set(groups.of.values())) < len(looks) / 2
    assert all(first.split("/")[0] == visit.split("/")[0] for visit, first in groups.of.items())
