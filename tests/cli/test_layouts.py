"""Other drivers' bags of real faces give the names that the plain folder gives.

FACE3D_EVERY=1 takes every probe frame rather than every 25th.
"""

import os
from dataclasses import replace

import pytest

from face3d.cli.main import main
from face3d.io.bags.bag import write_bag
from face3d.io.sources import read_frames
from tests.io import layouts

EVERY = int(os.environ.get("FACE3D_EVERY", "25"))


@pytest.fixture(scope="module")
def kinect2(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinect2")
    gallery = str(folder / "gallery.db")
    enrol = ["enroll", "--each", str(data / "kinect2/enroll"), "--force", "--gallery", gallery]
    assert main(enrol) == 0
    people = sorted((data / "kinect2/probe").iterdir())
    probes = [(path.name, frame) for path in people for frame in read_frames(path)][::EVERY]
    frames = [replace(frame, stamp=index / 30) for index, (_, frame) in enumerate(probes)]
    write_bag(folder / "plain", frames)
    return folder, [person for person, _ in probes], frames, {}


def answers(face3d, folder, source, *options):
    """For each frame: the name, and by how much the best score cleared the threshold."""
    arguments = "--stills", "--json", "--explain", "--gallery", folder / "gallery.db"
    nearest = [line["faces"][:1] for line in face3d("recognize", source, *arguments, *options).json]
    return [
        (faces[0]["name"], faces[0]["candidates"][0]["score"] - faces[0]["threshold"])
        if faces and faces[0]["candidates"]
        else (None, -99)
        for faces in nearest
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "auto") for name in layouts.LAYOUTS),
        ("pico_flexx", "cloud"),
        ("realsense", "cloud"),
    ],
)
def test_layout(face3d, kinect2, tmp_path, name, kind):
    folder, people, frames, cache = kinect2
    # One has no intensity, and the other's is filtered for its projector's dots.
    intensity = {"arducam": "ignore", "realsense": "despeckle"}.get(name, "auto")
    if intensity not in cache:
        cache[intensity] = answers(
            face3d, folder, folder / "plain", "--set", f"sensor.intensity={intensity}"
        )
    bag = layouts.write(tmp_path / "bag", frames, layouts.LAYOUTS[name])
    got, plain = answers(face3d, folder, bag, "--input", kind, "--camera", name), cache[intensity]
    changed = [(a, b) for a, b in zip(plain, got, strict=True) if a[0] != b[0]]
    print(f"{name}, {kind}: {len(changed)} of {len(frames)} frames changed: {changed}")
    assert all(
        b[0] in (None, person, a[0]) for person, a, b in zip(people, plain, got, strict=True)
    )
    # A face that was on the threshold may fall on its other side.
    assert all(abs(a[1]) < 2 for a, _ in changed)
    assert len(changed) <= max(1, 0.03 * len(frames))
