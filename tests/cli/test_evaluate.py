import re
import shutil

import pytest

from face3d.config import default_gallery
from face3d.config.loading import load_config
from face3d.evaluation import enrolling, running
from face3d.io.bags.bag import write_bag
from face3d.io.formats.recording import write_recording
from face3d.io.sources import read_frames


@pytest.fixture(scope="module")
def dataset(demo, tmp_path_factory):
    """A part of the demo, with odd names, a bag, two takes of one person and stray files."""
    folder = tmp_path_factory.mktemp("set")

    def part(name):
        return list(read_frames(demo / name))[-6:]

    write_recording(folder / "Enroll/<b>", part("enroll/ada"))
    write_bag(folder / "Enroll/José", part("enroll/ben"))
    write_recording(folder / "probe/<B>/take 1", part("probe/ada")[:3])
    write_bag(folder / "probe/<B>/take 2", part("probe/ada")[3:])
    write_bag(folder / "bag", part("probe/ben"))
    shutil.move(folder / "bag/bag_0.mcap", folder / "probe/Jose\u0301.mcap")
    write_recording(folder / "probe/<script>", part("probe/stranger"))
    write_recording(folder / "spoof/<b>", part("spoof/ada"))
    (folder / "probe/README.txt").touch()
    return folder


def test_figures_report_and_the_users_gallery(face3d, dataset, tmp_path):
    arguments = "evaluate", dataset, "--json", "--sizes", "1", "--report", "r.html"
    (result,) = face3d(*arguments).json[0]["results"]
    frames, visits = result["frames"], result["visits"]
    assert [frames[key] for key in ("enrolled", "strangers", "spoofs")] == [12, 6, 6]
    assert [visits[key] for key in ("enrolled", "named_right", "strangers_named")] == [3, 3, 0]
    assert {size: m["strangers"] for size, m in result["by_gallery_size"].items()} == {
        "1": 12,
        "2": 6,
    }
    assert result["confusion"]["<b>"] == {"<b>": 2}
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<svg" in page
    assert "data:image/png" in page
    assert not re.search('<script|http|src="(?!data:)', page.replace("http-equiv", ""))
    assert not default_gallery().parent.exists()


def test_twice_and_on_two_cores_gives_identical_output(face3d, dataset, monkeypatch):
    arguments = "evaluate", dataset, "--stills", "--json"
    once = face3d(*arguments, "--jobs", 1).out
    for module in (enrolling, running):
        monkeypatch.setattr(module, "_FRAMES", 1)
    assert face3d(*arguments, "--jobs", 2).out == once


def test_methods_stand_side_by_side(face3d, dataset):
    out = face3d("evaluate", dataset, "--method", "fused", "--method", "projection_25d").out
    assert re.search(r"fused +projection_25d", out)


def test_someone_who_cannot_be_enrolled_counts_as_missed(face3d, dataset, tmp_path):
    shutil.copytree(dataset / "spoof/<b>", tmp_path / "enroll/ada")
    shutil.copytree(dataset / "probe/<B>", tmp_path / "probe/ada")
    result = face3d("evaluate", ".", "--json")
    assert "ada could not be enrolled" in result.err
    assert result.json[0]["results"][0]["frames"]["recall"] == 0


def test_calibrate_on_a_data_set(face3d, dataset, tmp_path):
    result = face3d(
        "calibrate", dataset, "--stills", "--wrong-rate", "0,5%", "--set", "tracking.max_faces=3"
    )
    assert "there are 1, and it takes at least 199" in result.err
    assert load_config(tmp_path / "face3d.yaml").tracking.max_faces == 3
    assert "exists" in face3d("calibrate", dataset, status=2).err


def test_one_stranger_in_many_folders_is_counted_once(face3d, dataset, tmp_path):
    shutil.copytree(dataset / "Enroll", tmp_path / "set/enroll")
    for index, frame in enumerate(read_frames(dataset / "probe/<script>")):
        write_recording(tmp_path / f"set/probe/visitor {index}", [frame])
    assert "there are 1, and" in face3d("calibrate", "set", "--wrong-rate", "20%").err
