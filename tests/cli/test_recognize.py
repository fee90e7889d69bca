import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from face3d.config import default_gallery
from face3d.io.bags.bag import write_bag
from face3d.io.formats.recording import write_recording
from face3d.io.optics.upright import turn_upright
from face3d.io.sources import read_cloud, read_frames


def names(lines):
    return {face["name"] for line in lines for face in line["faces"]} - {None}


def test_json_has_the_documented_shape_and_the_right_names(face3d, enrolled, demo):
    lines = face3d("recognize", f"{demo}/probe/ada/", "--json").json
    assert len(lines) == read_frames(demo / "probe/ada").count
    assert {key: lines[1][key] for key in ("source", "frame", "stamp")} == {
        "source": f"{demo}/probe/ada/",
        "frame": "0001",
        "stamp": 0.033333,
    }
    (face,) = lines[-1]["faces"]
    assert " ".join(face) == (
        "track status name confidence verified candidates box position"
        " person_id spoken visitor velocity engaged"
    )
    assert (face["status"], face["name"], face["verified"]) == ("recognized", "ada", True)
    assert list(face["candidates"][0]) == ["name", "score"]
    assert names(lines) == {"ada"}


def test_a_name_does_not_pass_from_one_source_to_the_next(face3d, enrolled, demo):
    sources = demo / "probe/ben", demo / "probe/stranger", demo / "spoof/ada"
    lines = face3d("recognize", sources[0], "--json", *sources[1:]).json
    found = [names(line for line in lines if line["source"] == str(path)) for path in sources]
    assert found == [{"ben"}, set(), set()]


def test_with_no_gallery_everyone_is_unknown_and_none_is_made(face3d, demo):
    result = face3d("recognize", demo / "enroll/ada/0000_depth.png")
    assert "[unknown] at 0.6" in result.out
    assert "nobody is enrolled" in result.err
    assert not default_gallery().exists()


@pytest.mark.parametrize("roll", [90, 180])
def test_a_camera_on_its_side_or_upside_down(face3d, enrolled, demo, tmp_path, roll):
    frames = list(read_frames(demo / "probe/ada"))[-3:]
    write_recording(tmp_path / "upright", frames)
    write_recording(tmp_path / "turned", [turn_upright(frame, -roll) for frame in frames])
    (upright,) = face3d("recognize", "upright", "--json").json[-1]["faces"]
    (turned,) = face3d("recognize", "turned", "--json", "--roll", roll).json[-1]["faces"]
    x, y, z = upright["position"]
    assert turned["name"] == "ada"
    assert turned["position"] == pytest.approx([y, -x, z] if roll == 90 else [-x, -y, z], abs=1e-3)


def test_explain_a_moment_against_a_person_and_save_it(face3d, enrolled, demo, tmp_path):
    frames = read_frames(demo / "probe/ada")
    write_bag(tmp_path / "bag", (replace(frame, stamp=frame.stamp + 1.7e9) for frame in frames))
    window = "--start", "1.3", "--end", "2023-11-14T22:13:21.31+00:00"
    (line,) = face3d(
        "recognize", "bag", *window, "--against", "BEN", "--json", "--save", "out"
    ).json
    (face,), whole = line["faces"], face3d("recognize", "bag", "--explain", "--json").json
    best, against = face["candidates"][0], face.pop("against")
    assert line == whole[39]
    assert best["score"] > face["threshold"] > against["score"]
    assert best["score"] == pytest.approx(sum(best["cues"].values()), abs=0.01)
    for name, candidate in (("ada", best), ("ben", against)):
        samples = face3d("gallery", "show", name, "--json").json[0]["samples"]
        assert candidate["sample"] in [sample["id"] for sample in samples]
    files = sorted((tmp_path / "out").iterdir())
    assert [file.name.rpartition("_")[2] for file in files] == [
        *("annotated.png", "gallery.ply", "probe.ply", "residual.png")
    ]
    assert {file.stat().st_mode & 0o077 for file in files} == {0}
    assert cv2.imread(str(files[0])).shape == (513, 672, 3)
    face3d("recognize", "bag", *window, "--save", "own")
    own, other = (read_cloud(next((tmp_path / d).glob("*probe.ply"))) for d in ("own", "out"))
    assert np.nanmean(own["residual"]) < np.nanmean(other["residual"])
    assert "threshold" in face3d("recognize", "bag", *window, "--explain").out
    assert "begins at 2023-11-1" in face3d("recognize", "bag", "--start", "99", status=2).err


def test_enroll_each_goes_on_past_a_refusal(face3d, demo, tmp_path):
    for source, name in (
        ("enroll/ada", "José O'Neil"),
        ("spoof/ada", "a print"),
        ("probe/ben", "<b>"),
    ):
        shutil.copytree(demo / source, tmp_path / "people" / name)
    (tmp_path / "people" / "notes.txt").touch()
    assert (
        "1 of 3 people were refused: a print" in face3d("enroll", "--each", "people", status=2).err
    )
    assert face3d("gallery", "list").out == "<b>\nJosé O'Neil\n"


def test_enroll_checks_identity(face3d, enrolled, demo):
    assert "already enrolled as ada" in face3d("enroll", "eve", demo / "probe/ada", status=2).err
    assert "does not agree" in face3d("enroll", "ada", demo / "probe/stranger", status=2).err
    face3d("enroll", "ADA", "--replace", demo / "probe/stranger")
    assert names(face3d("recognize", demo / "probe/stranger", "--json").json) == {"ada"}
