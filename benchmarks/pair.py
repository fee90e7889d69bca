"""One colored-ICP pair, ours and Open3D's, on the same clouds with a known pose between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks import open3d_icp
from benchmarks.table import Row, timed
from face3d.config.thesis import ThesisSettings
from face3d.frame import Array
from face3d.geometry.rigid import invert, make_pose, transform, turn
from face3d.reconstruction.head_model import HeadModel
from face3d.registration import icp
from face3d.registration.cloud import INTENSITY, pyramid
from face3d.registration.mean_face import sample_at
from face3d.registration.preprocess import preprocess
from face3d.registration.target import make_target
from face3d.simulation.actors import facing_camera, place
from face3d.simulation.camera import TofCamera
from face3d.simulation.person import random_person
from training.paths import head_model

PAIRS = 24
FIRST_SEED = 700_000
SETTINGS = ThesisSettings()
_EQUAL_ERROR = 1.1  # ours may be this many times Open3D's


@dataclass(frozen=True, eq=False)
class Pair:
    source: Array
    target: Array
    truth: Array

    def error(self, pose: Array) -> float:
        """Mean metres between where `pose` puts the source's points and where they belong."""
        points = self.source[:, :3]
        apart = transform(pose, points) - transform(self.truth, points)
        return float(np.linalg.norm(apart, axis=1).mean())


def simulated_pair(model: HeadModel, seed: int) -> Pair:
    """Two views of one person, each posed wrongly by about 5 degrees and 5 mm."""
    rng, person = np.random.default_rng(seed), random_person(model, seed)
    clouds, to_true_face = [], []
    for _ in range(2):
        body = facing_camera((0, 0, rng.uniform(0.5, 0.8)))
        actor = place(person, body, turn(*rng.normal(0, (10, 6, 3))), {})
        frame = TofCamera(skin_bias=0.0).capture(actor.meshes, rng)
        slip = make_pose(turn(*rng.normal(0, 3, 3)), rng.normal(0, 0.003, 3))
        scan = preprocess(sample_at(frame, actor.pose @ slip), SETTINGS)
        clouds.append(scan.cloud)
        to_true_face.append(slip @ scan.to_face)
    return Pair(*clouds, invert(to_true_face[1]) @ to_true_face[0])


def prepare_ours(pair: Pair) -> tuple[Any, Any]:
    voxel = SETTINGS.voxel_size
    return pyramid(pair.source, voxel), make_target(pyramid(pair.target, voxel), voxel)


def prepare_open3d(pair: Pair) -> list[Any]:
    return [open3d_icp.prepare(c[:, :3], c[:, INTENSITY] + 0.5) for c in (pair.source, pair.target)]


def rows() -> Iterator[Row]:
    model = head_model()
    pairs = [simulated_pair(model, FIRST_SEED + i) for i in range(PAIRS)]

    def error(poses: Sequence[Array]) -> float:
        return 1000 * float(
            np.median([p.error(pose) for p, pose in zip(pairs, poses, strict=False)])
        )

    icp.register(*prepare_ours(pairs[0]), SETTINGS.geometric_weight)
    preparing, ready = timed(prepare_ours, pairs)
    ms, poses = timed(lambda both: icp.register(*both, SETTINGS.geometric_weight).pose, ready * 10)
    their_preparing, theirs = timed(prepare_open3d, pairs)
    for what, limits, target in (
        ("colored-ICP pair, against Open3D", open3d_icp.ITERATIONS, 20),
        ("  with Open3D held to our iteration limits", icp.ITERATIONS, None),
    ):
        their_ms, fits = timed(
            lambda both, limits=limits: open3d_icp.colored_icp(*both, limits), theirs
        )
        ours, open3d = error(poses), error([fit.transformation for fit in fits])
        note = f"median pose error {ours:.2f} mm, Open3D's {open3d:.2f} mm"
        yield Row(what, ms, their_ms, target=target, valid=ours <= _EQUAL_ERROR * open3d, note=note)
    yield Row("  preparing both clouds, done once a face", preparing, their_preparing)
