import re
from dataclasses import replace

import numpy as np
import pytest

from face3d.cli.main import main
from face3d.config.sensor import SensorSettings
from face3d.frame import Picture
from face3d.io.bags.bag import write_bag
from face3d.io.optics.upright import turn_upright
from face3d.io.sources import read_frames
from face3d.pipeline.troubleshooter import Troubleshooter
from tests.gallery.samples import write_gallery
from tests.io import layouts
from tests.people import new_pipeline, recorded


@pytest.fixture(scope="module")
def near(demo):
    return recorded(demo, "probe/ada")[-4:]


def cause(frames, **settings):
    pipeline, trouble = new_pipeline(), Troubleshooter(SensorSettings(**settings))
    for frame in frames:
        trouble.see(frame, pipeline.process(frame))
    return trouble.cause


@pytest.mark.parametrize(
    ("roll", "unit", "remedy"),
    [
        (180, 1, ["sensor.roll=180"]),
        (270, 1, ["sensor.roll=270"]),
        (0, 0.1, ["sensor.unit=0.1mm"]),
        (0, 0.2, ["sensor.unit=0.2mm"]),
        (0, 0.25, ["sensor.unit=0.25mm"]),
        (180, 0.1, ["sensor.roll=180", "sensor.unit=0.1mm"]),
    ],
)
def test_the_command_names_the_setting_that_mends_it(
    near, demo_samples, tmp_path, capfd, roll, unit, remedy
):
    def layout(frame):
        counts = layouts.image((frame.depth * 1000 / unit).round().astype(np.uint16))
        return layouts.orbbec(frame) | {"/camera/depth/image_raw": counts}

    frames = [replace(turn_upright(f, -roll), stamp=i) for i, f in enumerate(near)]
    bag = layouts.write(tmp_path / "bag", frames, layout)
    command = ["recognize", str(bag), "--gallery", str(write_gallery(tmp_path / "g", demo_samples))]
    assert main(command) == 0
    out, err = capfd.readouterr()
    assert ("ada" in out.replace(str(bag), ""), re.findall(r"sensor\.\S+", err)) == (False, remedy)
    assert main([*command, *(f"--set={setting}" for setting in remedy)]) == 0
    out, err = capfd.readouterr()
    assert (out.count(": ada"), err) == (4, "")


def test_the_remedy_allows_for_the_settings_in_force(near):
    assert "sensor.roll=0" in cause([turn_upright(frame, 90) for frame in near], roll=90)
    small = [replace(frame, depth=frame.depth / 10) for frame in near]
    assert "sensor.unit=1mm" in cause(small, unit="0.1mm")


def test_no_depth_at_all_and_depth_alone(near, tmp_path, caplog):
    assert "sensor.unit" in cause([replace(frame, depth=frame.depth * 0) for frame in near])
    unlit = [replace(frame, intensity=None) for frame in near]
    assert "sensor.intensity is set to ignore" in cause(unlit, intensity="ignore")
    write_bag(tmp_path / "bag", unlit)
    assert "depth alone" in cause(read_frames(tmp_path / "bag"))


def test_exposure_is_judged_on_the_face_and_one_good_image_is_enough(near):
    def washed_out(frame, gain=None):
        level = np.percentile(frame.intensity[(frame.depth > 0) & (frame.depth < 1.3)], 20)
        grey = np.dstack([frame.intensity / frame.intensity.max()] * 3)
        picture = gain and Picture((grey * gain).astype(np.uint8), frame.camera)
        return replace(frame, intensity=frame.intensity.clip(0, level), picture=picture)

    assert "overexposed" in cause(map(washed_out, near))
    assert "add light" in cause(replace(washed_out(frame, 8), intensity=None) for frame in near)
    assert cause(washed_out(frame, 255) for frame in near) is None


def test_nothing_is_said_of_a_good_camera(demo, data):
    assert cause(recorded(demo, "probe/stranger")[:20]) is None
    (room,) = read_frames(data / "empty_room")
    assert cause(replace(room, stamp=5.0 * i) for i in range(3)) is None


@pytest.mark.parametrize(("factor", "word"), [(0.77, "short"), (1.0, None), (1.25, "long")])
def test_a_wrong_focal_length_shows_in_the_size_of_every_face(demo, factor, word):
    frames = [recorded(demo, f"probe/{name}")[-1] for name in ("ada", "ben", "stranger") * 2]
    lens = frames[0].camera
    lens = replace(lens, fx=lens.fx * factor, fy=lens.fy * factor)
    found = cause(replace(frame, camera=lens, stamp=float(i)) for i, frame in enumerate(frames))
    assert (found and re.search(r"focal length is probably too (\w+)", found)[1]) == word


def test_an_enrolment_that_finds_no_face_names_the_setting(near, tmp_path, capfd):
    layouts.write(tmp_path / "bag", [turn_upright(frame, 180) for frame in near], layouts.orbbec)
    assert main(["enroll", "ada", str(tmp_path / "bag"), "--gallery", str(tmp_path / "g.db")]) == 2
    assert "sensor.roll=180" in capfd.readouterr().err
