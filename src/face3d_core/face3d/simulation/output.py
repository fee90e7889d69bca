"""Writes simulated shots as a recording or a bag, with their ground truth beside the frames."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from face3d.frame import Frame
from face3d.io.bag import write_bag
from face3d.io.recording import write_recording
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
