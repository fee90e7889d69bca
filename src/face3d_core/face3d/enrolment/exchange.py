"""People to and from files: another gallery, the first thesis's N x 5 .npy, PLY and PCD."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from face3d.config.sensor import SensorSettings
from face3d.errors import Face3dError
from face3d.files import about, read_bytes, replacing
from face3d.frame import Array, Frame, Sample
from face3d.geometry.rigid import FACING_CAMERA, make_pose, transform
from face3d.io.formats.ply import write_ply
from face3d.io.formats.point_table import MAX_BYTES
from face3d.io.optics.lens import MAX_PIXELS
from face3d.io.ros.clouds import CloudProjector
from face3d.io.sources import read_cloud
from face3d.registration.cylinder import roll_up
from face3d.registration.maps import RELIEF, SHADE, WEIGHT, average, project, shading
from face3d.registration.mean_face import HEAD_CENTRE, HEAD_RADIUS, UNROLLED
from face3d.views.registered import colours_of, greys

CLOUD_SUFFIXES = (".npy", ".ply", ".pcd")
_VIEWING_DISTANCE = 0.6  # metres, for a face that does not say where its camera was


def export_sample(sample: Sample, path: Path) -> None:
    """The head's points in the camera's frame. A .npy row is x, y, z, intensity, pixel index."""
    points, (head, intensity) = sample.frame.points(), _head(sample)
    if path.suffix.lower() == ".ply":
        write_ply(path, points[head], colours_of(sample.frame, head), intensity=intensity)
        return
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, np.column_stack([points[head], intensity, np.flatnonzero(head)]), False)


def export_merged(samples: Sequence[Sample], path: Path) -> None:
    """All samples as one PLY model from ear to ear, facing a camera at the origin."""
    maps = average(np.array([project(sample) for sample in samples]))
    to_camera = make_pose(FACING_CAMERA, (0.0, 0.0, _VIEWING_DISTANCE))
    points = transform(to_camera, roll_up(UNROLLED[..., 0] + maps[RELIEF]))
    # Lit as that camera would light it.
    light = shading(UNROLLED[..., 3]) * (_VIEWING_DISTANCE / points[..., 2]) ** 2
    intensity = np.exp(maps[SHADE]) * light * maps[SHADE].any()
    # Twice as fine as the maps, so that no pixel of a camera falls between its points.
    cells = np.dstack([points, intensity, maps[WEIGHT] > 0]).astype(np.float32)
    fine = cv2.resize(cells, None, fx=2, fy=2)
    rows = fine[fine[..., 4] > 0.999]
    write_ply(path, rows[:, :3], greys(rows[:, 3]), intensity=rows[:, 3])


def _head(sample: Sample) -> tuple[Array, Array]:
    """The mask of the pixels round the head, and their intensity or 0."""
    frame, centre = sample.frame, transform(sample.pose, HEAD_CENTRE)
    head = (frame.depth > 0) & (
        np.linalg.norm(frame.points() - centre, axis=-1) < 1.5 * HEAD_RADIUS
    )
    return head, (np.zeros_like(frame.depth) if frame.intensity is None else frame.intensity)[head]


def read_face_cloud(path: Path, sensor: SensorSettings) -> Frame:
    """A cloud in a camera's axes. One that was moved to the origin is put back before a camera."""
    with about(path), np.errstate(all="ignore"):
        columns = _read_npy(path) if path.suffix.lower() == ".npy" else read_cloud(path)
        z = columns["z"][np.isfinite(columns["z"])] if "z" in columns else np.zeros(0)
        if z.size and z.min() < 0 < z.max() and np.ptp(z) < 0.5:
            columns["z"] = columns["z"] + _VIEWING_DISTANCE
        return CloudProjector(sensor).frame(columns, label=path.stem)


def _read_npy(path: Path) -> dict[str, Array]:
    data = read_bytes(path, MAX_BYTES)
    try:
        table = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # its header parser raises whatever Python's own parser does
        cause = "holds pickled objects, which could run code; save it with allow_pickle=False"
        raise Face3dError(
            cause if "pickle" in str(error) else "is not a whole .npy file"
        ) from error
    if table.ndim != 2 or table.shape[1] not in (3, 4, 5) or table.dtype.kind not in "fiu":
        raise Face3dError(f"should be N x 5 numbers (x, y, z, intensity, index), not {table.shape}")
    if len(table) > MAX_PIXELS:
        raise Face3dError(f"{len(table)} points are past the size limit of {MAX_PIXELS}")
    return dict(zip(("x", "y", "z", "intensity"), table.T[:, None], strict=False))
