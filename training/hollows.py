"""Measures how far each point of the mean face lies behind a sheet that is draped over it."""

import numpy as np
from scipy.spatial import ConvexHull

from face3d.registration.mean_face import CORE
from training.paths import WEIGHTS


def main() -> None:
    points, planes = CORE[:, :3], ConvexHull(CORE[:, :3]).equations
    planes = planes[planes[:, 2] > 0.1]
    behind = np.min(-(points @ planes[:, :3].T + planes[:, 3]) / planes[:, 2], axis=1)
    along_normals = behind * CORE[:, 5].clip(0.2, 1)
    np.save(WEIGHTS / "hollows.npy", along_normals.astype(np.float32))


if __name__ == "__main__":
    main()
