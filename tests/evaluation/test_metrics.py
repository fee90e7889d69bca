import math

import numpy as np
import pytest

from face3d.evaluation import metrics
from face3d.evaluation.report import write_report
from face3d.evaluation.results import Result, as_data, summary_tables
from face3d.evaluation.trials import Kind, Trial, by_visit
from face3d.face import Status


def trial(kind, person, top=None, score=0.0, named=False, visit=None, **more):
    status = Status.RECOGNIZED if named else Status.UNKNOWN
    fields = {"status": status, "distance": 0.7, "yaw": 0.0, "pitch": 0.0} | more
    name = top if named else None
    return Trial(
        kind, person, visit or f"{person}{score}", top=top, score=score, name=name, **fields
    )


TRIALS = [
    trial(Kind.ENROLLED, "ada", "ada", 9, named=True),
    trial(Kind.ENROLLED, "ada", "ada", 8, named=True, yaw=-40.0, distance=1.1),
    trial(Kind.ENROLLED, "ada", "ada", 3),
    trial(Kind.ENROLLED, "ben", "ada", 7, named=True),
    Trial(Kind.ENROLLED, "ben", "missed"),
    trial(Kind.STRANGER, "cy", "ben", 6, named=True),
    trial(Kind.STRANGER, "cy", "ben", -2, status=Status.FAKE),
    trial(Kind.SPOOF, "ada", "ada", 10, named=True),
    trial(Kind.SPOOF, "ada", status=Status.FAKE),
    Trial(Kind.SPOOF, "ada", "no face"),
]


def test_every_figure_by_hand():
    assert metrics.measure(TRIALS) == metrics.Metrics(
        *(5, 2, 3),
        found=6 / 7,
        rank1=3 / 5,
        named_at_1_percent=2 / 5,
        precision=2 / 5,
        recall=2 / 5,
        f1=2 / 5,
        named_right=2,
        enrolled_misnamed=1,
        strangers_named=1,
        spoofs_named=1,
        spoofs_rejected=2,
        real_called_fake=1,
    )


def test_the_bar_is_the_strangers_99th_percentile():
    rng = np.random.default_rng(0)
    strangers, enrolled = rng.normal(0, 1, 333), rng.normal(3, 1, 500)
    trials = [trial(Kind.STRANGER, "x", "ada", score) for score in strangers]
    trials += [trial(Kind.ENROLLED, "ada", "ada", score) for score in enrolled]
    expected = np.mean(enrolled > np.percentile(strangers, 99))
    assert metrics.measure(trials).named_at_1_percent == expected
    false, true = np.transpose(metrics.roc(trials))
    assert (np.diff([false, true]) >= 0).all()
    assert (false[0], true[0]) == (0, np.mean(enrolled > strangers.max()))
    assert (false[-1], true[-1]) == (1, 1)


def test_with_nothing_to_measure_a_rate_is_none(tmp_path):
    result = Result("fused", 1, [Trial(Kind.ENROLLED, "ada", "v")], video=True)
    frames = as_data(result)["frames"]
    assert (frames["precision"], frames["named_at_1_percent"], frames["recall"]) == (None, None, 0)
    assert ["precision", "-"] in summary_tables([result])[0].rows
    write_report(tmp_path / "r.html", "x", [result])


def test_breakdowns():
    poses = {key: m.enrolled for key, m in metrics.by_pose(TRIALS).items()}
    assert poses == {"0-15 deg": 3, "30-45 deg": 1, "(not found)": 1}
    assert metrics.by_distance(TRIALS)["1-1.25 m"].recall == 1
    assert metrics.confusion(TRIALS)["ben"] == {"(not found)": 1, "ada": 1}
    assert [t.score for t in metrics.worst_cases(TRIALS)] == [10, 7, 6, -math.inf, 3]


def test_one_wrong_name_makes_a_visit_wrong():
    good = [
        trial(Kind.ENROLLED, "ada", "ada", 9, named=i > 1, visit="v", time=i / 10) for i in range(5)
    ]
    slip = trial(Kind.ENROLLED, "ada", "ben", 6, named=True, visit="v")
    assert [t.name for t in by_visit(good)] == ["ada"]
    assert [t.name for t in by_visit([*good, slip])] == ["ben"]
    first = metrics.first_name([*good, Trial(Kind.ENROLLED, "ben", "other")])
    assert (first.visits, first.named, first.median_seconds) == (2, 1, pytest.approx(0.2))
