"""The default method on real ToF frames, at the default settings."""

import itertools

import pytest

from benchmarks.accuracy.real import real_trials
from face3d.evaluation.metrics import measure
from face3d.io.sources import read_frames
from tests.people import enrol, names, new_pipeline, spliced


@pytest.mark.parametrize(
    ("name", "found", "rank1", "at_1_percent", "recall"),
    [
        ("kinect2", 0.997, 0.997, 0.995, 0.98),
        ("rap3df", 0.99, 0.95, 0.9, 0.8),
        ("rap3df_v1", 0.99, 0.98, 0.97, 0.93),
    ],
)
def test_stills(data, name, found, rank1, at_1_percent, recall):
    metrics = measure(real_trials(data / name, ["default"])["default"])
    faces = metrics.enrolled + metrics.strangers
    assert metrics.found >= found
    assert metrics.rank1 >= rank1
    assert metrics.named_at_1_percent >= at_1_percent
    assert metrics.recall >= recall
    assert metrics.wrong_names <= 0.003 * faces
    assert metrics.spoofs_named == 0
    assert metrics.spoofs_rejected >= 0.95 * metrics.spoofs
    assert metrics.real_called_fake <= 0.01 * faces


def test_no_name_passes_between_real_people_in_the_same_pose(data):
    pipeline, frames = new_pipeline(), {}
    for folder in sorted((data / "kinect2" / "enroll").iterdir()):
        enrol(pipeline, folder.name, read_frames(folder), stills=True)
    for folder in sorted((data / "kinect2" / "probe").iterdir()):
        frames[folder.name] = next(frame for frame in read_frames(folder) if frame.label == "27")
    for first, second in itertools.permutations(frames, 2):
        pipeline.reset()
        before, after = names(pipeline, spliced([frames[first], frames[second]]))
        assert before == (first if first in pipeline.gallery.names() else None)
        assert after in (second, None)
