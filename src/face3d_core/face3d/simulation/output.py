"""Writes simulated shots as a recording or a bag, with their ground truth; and photos."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from face3d.errors import Face3dError
from face3d.files import replacing
from face3d.frame import Frame
from face3d.io.bags.bag import write_bag
from face3d.io.formats.png import encode_png
from face3d.io.formats.recording import write_recording
from face3d.simulation.scenes import Shot

TRUTH = "truth.jsonl"


def write_shots(folder: Path, shots: Iterable[Shot], bag: bool = False) -> int:
    lines = []

    def frames() -> Iterator[Frame]:
        for shot in shots:
            poses = (pose.round(5).tolist() for pose in shot.poses)
            faces = [{"kind": k, "pose": pose} for k, pose in zip(shot.kinds, poses, strict=True)]
            lines.append(json.dumps({"stamp": round(shot.frame.stamp, 6), "faces": faces}) + "\n")
            yield shot.frame

    count = (write_bag if bag else write_recording)(folder, frames())
    (folder / TRUTH).write_text("".join(lines))
    return count


def write_photos(folder: Path, frames: Iterable[Frame]) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Face3dError(f"{folder} exists already")
    for frame in frames:
        assert frame.colour is not None
        with replacing(folder / f"{frame.label}.png") as scratch:
            scratch.write_bytes(encode_png(frame.colour[..., ::-1]))
