"""The default method on real photos, at the default settings."""

import pytest

from benchmarks.accuracy import london
from face3d.evaluation.metrics import measure
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind
from face3d.io.sources import read_frames
from face3d.tracking.in_colour import find_faces
from tests.people import new_pipeline


def knowing(folders):
    """From their photos as they are. Rebuilding each face in 3D would only take time."""
    pipeline = new_pipeline()
    for folder in folders:
        found = (next(find_faces(f, pipeline.config.photos, 1)) for f in read_frames(folder))
        pipeline.gallery.add(folder.name, [each.sample for each in found])
    return pipeline


@pytest.mark.parametrize(
    ("name", "people", "recall"),
    [("lfw", 40, 0.95), ("london", 12, 0.96), ("rap3df_v1_photo", 23, 0.9)],
)
def test_people_are_known_from_photos_and_strangers_are_not(data, name, people, recall):
    enrolled, probed = (sorted((data / name / part).iterdir()) for part in ("enroll", "probe"))
    pipeline, trials = knowing(enrolled[-people:]), []
    for folder in probed:
        kind = Kind.ENROLLED if folder.name in pipeline.gallery.names() else Kind.STRANGER
        if kind is Kind.ENROLLED or folder in probed[:people]:
            trials += run_trials(
                pipeline, read_frames(folder), kind, folder.name, folder.name, True
            )
    metrics = measure(trials)
    assert metrics.recall >= recall
    assert metrics.strangers > 0 == metrics.wrong_names


def test_the_mannequin_is_known_by_depth_from_its_photos(data):
    pipeline = knowing(sorted((data / "lfw" / "enroll").iterdir())[:20])
    pipeline.gallery.add("dummy", london.samples_of(read_frames(data / "mannequin" / "photos")))
    sweep = read_frames(data / "mannequin" / "sweep")
    assert all(t.top_right for t in run_trials(pipeline, sweep, Kind.ENROLLED, "dummy", "sweep"))
