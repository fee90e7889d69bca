"""The matrix that makes dlib's embedding less sensitive to pose, expression and ToF noise.

Usage: python -m training.whitening
"""

import numpy as np
from tqdm import tqdm

from face3d.matching.appearance import unit
from face3d.matching.embedder import load_embedder
from face3d.matching.embedding_settings import EmbeddingSettings
from face3d.matching.portrait import portrait
from face3d.registration.align import align
from face3d.registration.maps import project
from face3d.registration.mean_face import sample_at
from training.captures import VIEWS, shard
from training.paths import WEIGHTS

SHARDS = 4
COARSEST = 0.005  # metres a pixel


def main() -> None:
    embedder = load_embedder(EmbeddingSettings())
    assert embedder is not None, "run `face3d models fetch` first"
    people = []
    for row in tqdm([row for index in range(SHARDS) for row in shard(index)], mininterval=20):
        frames = ((capture.frame(), capture.pose) for capture in row[:VIEWS])
        samples = (sample_at(frame, align(frame, pose, rounds=1)) for frame, pose in frames)
        chips = (portrait(s, project(s), embedder) for s in samples if s.pixel_size < COARSEST)
        people.append([unit(embedder(chip[None])[0]) for chip in chips if chip is not None])
    within = np.concatenate([own - np.mean(own, axis=0) for own in people if own])
    variances, directions = np.linalg.eigh(within.T @ within / len(within))
    # Only halfway: simulated faces do not vary in every way that real ones do.
    matrix = directions / np.sqrt(variances + variances.mean()) / 8
    mean = np.mean([vector for own in people for vector in own], axis=0)
    np.savez(WEIGHTS / "whitening.npz", mean=mean, matrix=matrix.astype(np.float32))


if __name__ == "__main__":
    main()
