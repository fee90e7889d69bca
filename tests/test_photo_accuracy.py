"""The default method on real photos, at the default settings."""

from benchmarks.accuracy import london
from face3d.evaluation.metrics import measure
from face3d.evaluation.running import run_trials
from face3d.evaluation.trials import Kind
from face3d.io.sources import read_frames


def test_london_by_angle_and_the_mannequin_among_them(data):
    """One test, since enrolling the 49 is most of its time."""
    pipeline = london.knowing({name: london.enrolled(name) for name in london.names()})
    trials = london.trials(pipeline)
    for angle, rank1 in zip(london.ANGLES, (0.995, 0.98, 0.93), strict=True):
        assert measure([t for t in trials if t.visit.endswith(angle)]).rank1 >= rank1
    assert measure(trials).recall >= 0.9
    assert measure(trials).wrong_names <= 0.005 * len(trials)

    pipeline.gallery.add("dummy", london.samples_of(read_frames(data / "mannequin" / "photos")))
    sweep = read_frames(data / "mannequin" / "sweep")
    assert all(t.top_right for t in run_trials(pipeline, sweep, Kind.ENROLLED, "dummy", "sweep"))
