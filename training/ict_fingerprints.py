"""Writes what `face3d models fetch` checks ICT-FaceKit's files against."""

import hashlib
import json

import numpy as np

from face3d.models import weights
from face3d.models.ict_facekit import INDICES, MESH, fingerprint, mesh_digest
from training.paths import DATA


def main() -> None:
    folder = DATA / "ict_facekit"
    arrays = dict(np.load(folder / "ict_facekit.npz"))
    files = {name: (folder / "FaceXModel" / name).read_bytes() for name in (INDICES, MESH)}
    shapes = {f"identity{i:03d}": shape for i, shape in enumerate(arrays["identity_mm"])}
    shapes |= zip(map(str, arrays["expression_names"]), arrays["expression_mm"], strict=True)
    content = {
        "files": {n: [len(data), hashlib.sha256(data).hexdigest()] for n, data in files.items()},
        "mesh": mesh_digest(arrays),
        "shapes": {name: fingerprint(shape).round(3).tolist() for name, shape in shapes.items()},
    }
    text = json.dumps(content).replace("], ", "],\n")
    (weights.FOLDER / "ict_fingerprints.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
