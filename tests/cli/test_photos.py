"""Few, long tests: each enrolment from photos rebuilds a face."""

import shutil
from dataclasses import replace

import numpy as np
from PIL import Image

from face3d.gallery.store import Gallery
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_cloud
from tests.gallery.samples import assert_equal
from tests.photo_files import photos, save, save_all


def test_people_from_one_photo_each_through_every_command(face3d, enrolled, head_model, tmp_path):
    for name in ("cy", "di"):
        save(*photos(head_model, name, yaws=(0,)), tmp_path / f"people/{name}.JPG")
    assert "1 usable of 1 photo(s)" in face3d("enroll", "--each", "people").out
    (shown,) = face3d("gallery", "show", "cy", "--json").json
    assert [(sample["kind"], sample["frame"]) for sample in shown["samples"]] == [("photo", "cy")]

    (cy,), (stranger,) = (photos(head_model, n, yaws=(10,), sitting=1) for n in ("cy", "stranger"))
    save(cy, tmp_path / "album/1.jpg"), save(cy, tmp_path / "album/1.png", zoom=5)
    save(stranger, tmp_path / "album/2.jpg"), (tmp_path / "album/2.AAE").touch()
    lines = face3d("recognize", "album", "--json", "--explain", "--save", "why").json
    small, large, other = (face for line in lines for face in line["faces"])
    assert [(f["name"], f["verified"]) for f in (small, large, other)] == [
        ("cy", False),
        ("cy", False),
        (None, False),
    ]
    np.testing.assert_allclose(np.divide(large["box"], 5), small["box"], atol=10)
    assert small["candidates"][0]["cues"]
    assert len(list((tmp_path / "why").glob("*_annotated.png"))) == 3
    assert np.ptp(np.array(Image.open(tmp_path / "why/1_annotated.png"))[-20:], axis=-1).any()
    (tmp_path / "broken.jpg").write_text("no picture")
    assert "broken.jpg" in face3d("recognize", "broken.jpg", status=2).err
    shown = face3d("recognize", "broken.jpg", "album/1.jpg", "album/2.AAE")
    assert "skipped broken.jpg" in shown.err
    text = shown.out
    assert ("cy (" in text, "unverified" in text, " m" in text) == (True, True, False)
    assert "photos" in face3d("recognize", "album", "--start", 1, status=2).err
    assert "photos hold no visits" in face3d("label", "album", status=2).err

    face3d("gallery", "export", "cy.db", "--name", "cy")
    face3d("gallery", "import", "cy.db", "--gallery", "robot.db")
    with Gallery(enrolled) as laptop, Gallery(tmp_path / "robot.db") as robot:
        assert_equal(*robot.samples("cy").values(), *laptop.samples("cy").values())
    face3d("gallery", "export", "cy.ply", "--name", "cy")
    assert len(read_cloud(tmp_path / "cy.ply")["x"].ravel()) > 1000

    write_bag(tmp_path / "webcam", [replace(cy, stamp=9 + i / 30) for i in range(3)])
    assert "only with input color" in face3d("label", "webcam", status=2).err
    face3d("label", "webcam", "--input", "color")
    (report,) = face3d("evaluate", "labels.csv", "--input", "color", "--json").json
    assert report["results"][0]["confusion"] == {"cy": {"cy": 1}}


def test_a_data_set_of_photos_and_recordings(face3d, head_model, demo, tmp_path):
    save(*photos(head_model, "cy", yaws=(0,)), tmp_path / "enroll/cy.jpg")
    save_all(photos(head_model, "cy", yaws=(-15, 15), sitting=1), tmp_path / "probe/cy")
    save(*photos(head_model, "stranger", yaws=(0,)), tmp_path / "probe/someone.jpeg")
    for part in ("enroll", "probe"):
        shutil.copytree(demo / part / "ada", tmp_path / part / "ada")
    (tmp_path / "probe/cy/broken.jpg").write_text("no picture")
    run = face3d("evaluate", ".", "--json", "--sizes", 1, "--report", "report.html")
    assert run.err.count("broken.jpg") == 1
    (result,) = run.json[0]["results"]
    assert result["confusion"] == {
        "ada": {"ada": 1},
        "cy": {"cy": 2},
        "(stranger)": {"(no name)": 1},
    }
    assert {kind: m["enrolled"] for kind, m in result["by_input"].items()} == {
        "depth": 45,
        "colour": 2,
    }
    assert result["first_name"]["visits"] == 1
    assert sum(m["enrolled"] for m in result["by_distance"].values()) == 45

    shutil.rmtree(tmp_path / "probe/ada")
    assert "0 of 3 stills get a wrong name" in face3d("calibrate", ".").out
