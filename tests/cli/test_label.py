import csv
import re
from dataclasses import replace

import numpy as np
import pytest

from face3d.config import Config
from face3d.config.loading import load_config
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames


@pytest.fixture(scope="module")
def day(demo, tmp_path_factory):
    """Ada, a stranger, a print, Ben and the stranger again, some seconds apart."""
    parts = ("probe/ada", -12), ("probe/stranger", -12), ("spoof/ada", -12), ("probe/ben", -12)
    frames = [
        replace(frame, stamp=1.8e9 + 5 * visit + index / 30)
        for visit, (part, first) in enumerate([*parts, ("probe/stranger", -24)])
        for index, frame in enumerate(list(read_frames(demo / part))[first:][:12])
    ]
    folder = tmp_path_factory.mktemp("bags") / "day"
    write_bag(folder, frames)
    return folder


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def relabel(path, labels):
    table = [row | {"label": label} for row, label in zip(rows(path), labels, strict=True)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, table[0], delimiter=";")
        writer.writeheader()
        writer.writerows(table)


def visits(face3d, *more):
    return face3d("evaluate", "--labels", "labels.csv", "--json", *more).json[0]["results"][0][
        "visits"
    ]


def test_a_mistake_is_found_measured_and_tuned_away(face3d, enrolled, day, tmp_path):
    (tmp_path / "lax.yaml").write_text("decision: {threshold: -20, margin: 0}")
    before = enrolled.read_bytes()
    face3d("label", day, "--config", "lax.yaml")
    suggested = [row["suggested"] for row in rows(tmp_path / "labels.csv")]
    assert (suggested[0], suggested[2:4]) == ("ada", ["spoof", "ben"])
    assert suggested[1] in ("ada", "ben")
    assert (tmp_path / "labels.html").read_text().count("<figure><img") == 5
    assert "exists" in face3d("label", day, status=2).err
    relabel(tmp_path / "labels.csv", ["Ada", "Stranger", "SPOOF", "ben", "stranger"])
    assert visits(face3d, "--config", "lax.yaml")["strangers_named"] == 2
    (tmp_path / "copy.db").write_bytes(before)
    tuning = face3d("calibrate", "labels.csv", "--config", "lax.yaml", "--gallery", "copy.db")
    assert "too few strangers" in tuning.err
    assert "held out, in 5 folds by person: 0 of 5 visits" in tuning.out
    assert load_config(tmp_path / "face3d.yaml").decision.margin == 0
    assert load_config(tmp_path / "face3d.yaml").gallery == enrolled
    tuned = visits(face3d, "--config", "face3d.yaml")
    assert (tuned["strangers_named"], tuned["named_right"], tuned["spoofs_rejected"]) == (0, 2, 1)
    assert visits(face3d, "--config", "face3d.yaml") == tuned
    assert visits(face3d, "--method", "projection_25d")["found"] == 1
    assert enrolled.read_bytes() == before


def test_a_visit_is_enrolled_and_then_left_out(face3d, enrolled, day, tmp_path):
    face3d("label", day)
    relabel(tmp_path / "labels.csv", ["ada", "Cy", "spoof", "skip", "cy"])
    assert "Cy is not in the gallery" in face3d("evaluate", "labels.csv").err
    for name, visit in ((["eve"], 3), (["eve"], 2), ([], 4), ([], 9)):
        face3d("enroll", *name, "--labels", "labels.csv", "--visit", visit, status=2)
    assert "enrolled Cy" in face3d("enroll", "--labels", "labels.csv", "--visit", 2).out
    assert "used to enrol: visit 2" in face3d("evaluate", "--labels", "labels.csv").err
    scored = visits(face3d)
    assert (scored["enrolled"], scored["named_right"], scored["strangers"]) == (2, 2, 0)


def test_two_people_at_once_keep_their_own_labels(face3d, enrolled, demo, tmp_path):
    def beside(left, right):
        camera = replace(left.camera, cx=left.camera.cx + 40)
        images = (
            np.hstack([getattr(f, key)[:, 50:-30] for f in (left, right)])
            for key in ("depth", "intensity")
        )
        return replace(left, depth=next(images), intensity=next(images), camera=camera)

    pairs = zip(read_frames(demo / "probe/ada"), read_frames(demo / "probe/stranger"), strict=True)
    write_bag(tmp_path / "bag", [beside(*pair) for pair in list(pairs)[-10:]])
    face3d("label", "bag")
    table = rows(tmp_path / "labels.csv")
    relabel(tmp_path / "labels.csv", ["ada" if float(row["x"]) < 0.1 else "cy" for row in table])
    assert [visits(face3d)[key] for key in ("enrolled", "strangers", "rank1")] == [1, 1, 1]
    (number,) = (row["visit"] for row in table if float(row["x"]) > 0.1)
    face3d("enroll", "--labels", "labels.csv", "--visit", number)
    last = face3d("recognize", demo / "probe/stranger", "--json").json[-1]
    assert last["faces"][0]["candidates"][0]["name"] == "cy"


def test_a_returning_visitor_is_labelled_once(face3d, enrolled, day, tmp_path):
    assert "5 visit(s), 4 to label" in face3d("label", day).out
    labels = [row["label"] for row in rows(tmp_path / "labels.csv")]
    assert labels == ["ada", "stranger", "spoof", "ben", "same as 2"]
    cards = re.findall(r"<b>(\d):", (tmp_path / "labels.html").read_text())
    assert cards == ["1", "2", "5", "3", "4"]
    assert visits(face3d)["strangers"] == 2
    relabel(tmp_path / "labels.csv", ["ada", "Cy", *labels[2:]])
    assert "enrolled Cy" in face3d("enroll", "--labels", "labels.csv", "--visit", 5).out


def test_one_strangers_many_visits_never_lower_the_threshold(face3d, enrolled, demo, tmp_path):
    frames = list(read_frames(demo / "probe/stranger"))[-20:]
    passes = [
        replace(frame, stamp=1.8e9 + 5 * visit + index / 30)
        for visit in range(5)
        for index, frame in enumerate(frames[4 * visit :][:4])
    ]
    write_bag(tmp_path / "day", passes)
    face3d("label", "day")
    relabel(tmp_path / "labels.csv", ["stranger"] * 5)
    tuning = face3d("calibrate", "labels.csv", "--wrong-rate", "20%")
    assert "there are 1, and it takes at least 4" in tuning.err
    assert "5 visits by strangers show 1 different face(s)" in tuning.out
    assert load_config(tmp_path / "face3d.yaml").decision.threshold >= Config().decision.threshold
