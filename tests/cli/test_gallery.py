import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from face3d.config import Config, default_gallery
from face3d.gallery.format import encode_sample
from face3d.gallery.person import Person, first_id
from face3d.gallery.store import Gallery
from face3d.io.sources import read_cloud, read_frames
from face3d.pipeline import Pipeline
from tests.gallery.samples import write_gallery


def last_name(face3d, source, *more):
    return face3d("recognize", source, "--json", *more).json[-1]["faces"][0]["name"]


def test_show_rename_and_remove(face3d, enrolled):
    (shown,) = face3d("gallery", "show", "ADA", "--json").json
    first = shown["samples"][0]
    assert (shown["name"], shown["look_alike"]["name"]) == ("ada", "ben")
    assert first["added"] in face3d("gallery", "show", "ada").out
    assert (
        "ben has no sample"
        in face3d("gallery", "remove", "ben", "--sample", first["id"], status=2).err
    )
    face3d("gallery", "remove", "ada", "--sample", first["id"])
    face3d("gallery", "rename", "ada", "../x")
    face3d("gallery", "remove", "ben", "nobody", status=2)
    face3d("gallery", "remove", "ben")
    listed = face3d("gallery", "--gallery", enrolled, "list", "--json").json
    details = {"id": first_id("ada"), "spoken": "", "expires": None}
    assert listed == [[{"name": "../x", "samples": len(shown["samples"]) - 1, **details}]]


def test_a_spoken_name_and_an_expiry_are_set_and_cleared(face3d, enrolled):
    said = face3d("gallery", "set", "ADA", "--spoken", "Ay-da", "--expires", "2999-01-31").out
    assert 'ada, spoken as "Ay-da", until 2999-02-01 00:00' in said
    for bad, cause in (("yesterday", "no expiry"), ("2020-01-01", "has passed")):
        assert cause in face3d("gallery", "set", "ada", "--spoken=", "--expires", bad, status=2).err
    assert "--spoken or" in face3d("gallery", "set", "ada", status=2).err
    assert face3d("gallery", "list", "--json").json[0][0]["spoken"] == "Ay-da"
    face3d("gallery", "set", "ada", "--spoken", "", "--expires", "never")
    assert Gallery(enrolled).person("ada") == Person(first_id("ada"), "ada")


def test_two_different_faces_are_merged_only_by_force(face3d, demo_samples):
    ada, ben = demo_samples["ada"], demo_samples["ben"]
    path = write_gallery(default_gallery(), {"ada": ada[:2], "A. L.": ada[2:4], "ben": ben[:2]})
    assert "not have the same face" in face3d("gallery", "merge", "ben", "ada", status=2).err
    assert "themselves" in face3d("gallery", "merge", "ada", "ADA", status=2).err
    assert "merged A. L. into ada" in face3d("gallery", "merge", "a. l.", "ada").out
    assert Gallery(path).counts() == {"ada": 4, "ben": 2}
    face3d("gallery", "merge", "ben", "ada", "--force")
    assert Gallery(path).counts() == {"ada": 6}


def test_check_and_show_say_what_to_mend(face3d, enrolled, demo_samples):
    assert "2 people: 0 weak, 0 doubled, 0 look-alike" in face3d("gallery", "check").out
    assert face3d("gallery", "show", "ada").out.endswith("rating: good\n")
    front = demo_samples["ada"][0]
    bright = replace(front.frame, intensity=front.frame.intensity.clip(0, 100))
    write_gallery(enrolled, {"A. L.": [front], "Sunny": [replace(front, frame=bright)]})
    (found,) = face3d("gallery", "check", "--json").json
    assert list(found["weak"]) == ["A. L.", "Sunny"]
    assert "overexposed" in found["weak"]["Sunny"]["advice"][0]
    assert found["doubled"][0]["names"] == ["A. L.", "ada"]
    assert not any("ben" in pair["names"] for pair in found["doubled"] + found["alike"])
    (shown,) = face3d("gallery", "show", "Sunny", "--json").json
    assert (shown["rating"], shown["advice"]) == ("weak", found["weak"]["Sunny"]["advice"])
    score = found["doubled"][0]["score"]
    stricter = face3d("gallery", "check", f"--set=decision.threshold={score}").out
    assert "look-alike: A. L. and ada" in stricter


def test_check_finds_a_double_of_depth_alone(face3d, enrolled, demo_samples):
    unlit = [replace(s, frame=replace(s.frame, intensity=None)) for s in demo_samples["ben"][:3]]
    write_gallery(enrolled, {"shape": unlit})
    said = face3d("gallery", "check").out
    assert "weak: shape: there is depth alone" in said
    assert "doubled: ben and shape" in said


def test_removal_beside_a_running_pipeline_leaves_no_byte_and_no_name(face3d, enrolled, demo):
    face3d("gallery", "rename", "ada", "Ada Lovelace")
    pipeline = Pipeline(Gallery(enrolled), Config())
    *frames, last = list(read_frames(demo / "probe/ada"))[-6:]
    assert [pipeline.process(frame)[0].name for frame in frames][-1] == "Ada Lovelace"
    samples = pipeline.gallery.samples("Ada Lovelace").values()
    blobs = [blob for sample in samples for blob in encode_sample(sample)[-3:-1]]
    blobs.append(pipeline.people.template("Ada Lovelace")["descriptor"].tobytes())
    pieces = [b"Lovelace", *(blob[at : at + 24] for blob in blobs for at in (100, 200))]
    assert np.mean([piece in enrolled.read_bytes() for piece in pieces]) > 0.8
    face3d("gallery", "remove", "ada lovelace")
    (face,) = pipeline.process(last)
    assert "Ada Lovelace" not in [face.name, *(candidate.name for candidate in face.candidates)]
    (file,) = enrolled.parent.iterdir()
    assert not any(piece in file.read_bytes() for piece in pieces)


def test_a_damaged_sample_says_whom_to_remove_and_does_not_block_that(face3d, enrolled, demo):
    depth = encode_sample(next(iter(Gallery(enrolled).samples("ben").values())))[-3]
    content = enrolled.read_bytes()
    piece = next(depth[at : at + 24] for at in (100, 200) if depth[at : at + 24] in content)
    enrolled.write_bytes(content.replace(piece, bytes(24)))
    assert "remove and enrol ben again" in face3d("gallery", "show", "ben", status=2).err
    assert "samples of ben are damaged" in face3d("gallery", "check", status=2).err
    face3d("gallery", "remove", "ben")
    assert last_name(face3d, demo / "probe/ada") == "ada"


def test_a_whole_gallery_or_one_person_moves_to_another(face3d, enrolled, demo, tmp_path):
    face3d("gallery", "export", "all.db")
    face3d("gallery", "export", "ben.db", "--name", "ben")
    assert Gallery(tmp_path / "ben.db").names() == ["ben"]
    assert (tmp_path / "all.db").stat().st_mode & 0o777 == 0o600
    face3d("gallery", "import", "ben.db", "--gallery", "robot.db")
    again = face3d("gallery", "import", "all.db", "--gallery", "robot.db")
    assert "ben has these samples already" in again.out
    assert Gallery(tmp_path / "robot.db").counts() == Gallery(enrolled).counts()
    assert last_name(face3d, demo / "probe/ada", "--gallery", "robot.db") == "ada"


def test_an_import_keeps_dates(face3d, tmp_path):
    old = shutil.copy(Path(__file__).parents[1] / "gallery/version_1.db", tmp_path)
    face3d("gallery", "import", old, "--name", "ben")
    (shown,) = face3d("gallery", "show", "ben", "--json").json
    assert [sample["added"] for sample in shown["samples"]] == ["2027-01-02T12:08:59+00:00"] * 2


def test_export_overwrites_nothing_unasked(face3d, enrolled, tmp_path):
    (tmp_path / "old.db").write_text("precious")
    assert "exists" in face3d("gallery", "export", "old.db", status=2).err
    assert "itself" in face3d("gallery", "export", enrolled, "--overwrite", status=2).err
    assert (tmp_path / "old.db").read_text() == "precious"


@pytest.mark.parametrize("how", [["ada.npy"], ["ada.PLY"], ["ada.ply", "--merged"]])
def test_a_cloud_carries_a_person(face3d, enrolled, demo, how):
    face3d("gallery", "export", *how, "--name", "ada")
    assert (
        "already enrolled as ada"
        in face3d("gallery", "import", how[0], "--name", "eve", status=2).err
    )
    face3d("gallery", "import", how[0], "--name", "Ada", "--gallery", "new.db")
    assert last_name(face3d, demo / "probe/ada", "--gallery", "new.db") == "Ada"


def test_the_thesis_s_own_crop_even_when_centred(face3d, enrolled, demo, tmp_path):
    face3d("gallery", "export", "ada.npy", "--name", "ada")
    table = np.load(tmp_path / "ada.npy", allow_pickle=False)
    assert table.shape[1] == 5
    assert (np.diff(table[:, 4]) > 0).all()
    nose = np.median(table[np.argsort(table[:, 2])[:20], :3], axis=0)
    table = table[np.linalg.norm(table[:, :3] - nose, axis=1) < 0.1]
    for name, shift in (("crop", 0), ("centred", table[:, :3].mean(axis=0))):
        np.save(tmp_path / "crop.npy", np.column_stack([table[:, :3] - shift, table[:, 3:]]))
        face3d("gallery", "import", "crop.npy", "--name", "ada", "--gallery", name)
        assert last_name(face3d, demo / "probe/ada", "--gallery", name) == "ada"


def test_a_merged_model_goes_from_ear_to_ear(face3d, enrolled, tmp_path):
    face3d("gallery", "export", "ada.ply", "--name", "ada", "--merged")
    x, z = (read_cloud(tmp_path / "ada.ply")[axis] for axis in "xz")
    at_the_ears = x[z > z.min() + 0.1]
    assert at_the_ears.min() < -0.06 < 0.06 < at_the_ears.max()


def test_a_pickle_is_never_loaded(face3d, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    (tmp_path / "plain.npy").write_bytes(pickle.dumps(np.zeros((9, 5))))
    np.save(
        tmp_path / "wall.npy",
        np.random.default_rng(0).random((9000, 5)) * [0.2, 0.2, 0, 9, 9] + 0.5,
    )
    for name, cause in (("objects", "pickled"), ("plain", "not a whole"), ("wall", "")):
        assert cause in face3d("gallery", "import", f"{name}.npy", "--name", "a", status=2).err
    assert face3d("gallery", "list").out == ""
