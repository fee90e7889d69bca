import pytest

from face3d.config import default_gallery
from tests.gallery.samples import sample, write_gallery


@pytest.mark.parametrize("name", ["x.png", "x.JPG", "x.obj", "x.csv", "x.tar.gz", "x.mcap"])
def test_a_gallery_is_not_written_under_another_formats_name(face3d, tmp_path, name):
    write_gallery(default_gallery(), {"ada": [sample(1)]})
    assert "end its name in .db" in face3d("gallery", "export", name, status=2).err
    assert not list(tmp_path.iterdir())
    for plain in ("backup", "gallery.bak", "gallery.2027-01-04"):
        face3d("gallery", "export", plain)


def test_a_config_is_not_written_over_the_labels(face3d, tmp_path):
    (tmp_path / "day.csv").write_text("precious")
    refusal = face3d("calibrate", "day.csv", "-o", "day.csv", "--overwrite", status=2).err
    assert "end its name in .yaml" in refusal


@pytest.mark.parametrize(
    "command",
    [
        "calibrate set -o file/x.yaml",
        "label bag -o file/x.csv",
        "evaluate set --report file/x.html",
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_any_input_is_read(
    face3d, tmp_path, command
):
    (tmp_path / "file").touch()
    assert "not a writable folder" in face3d(*command.split(), status=2).err


@pytest.mark.parametrize(
    "command", ["enroll ada people/ada", "enroll --each people", "reconstruct people/ada -o x.ply"]
)
def test_too_many_photos_are_refused_before_any_is_read(face3d, tmp_path, command):
    (tmp_path / "people/ada").mkdir(parents=True)
    for index in range(101):
        (tmp_path / f"people/ada/{index}.jpg").touch()
    (line,) = face3d(*command.split(), status=2).err.splitlines()
    assert line.endswith("101 photos are more than the limit of 100")
