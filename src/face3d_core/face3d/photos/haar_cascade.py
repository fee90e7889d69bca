"""Runs one of OpenCV's Haar cascades, since OpenCV 5 no longer can."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.jit import kernel

_FLAT = 10.0  # grey levels of spread below which a window is not tried


@dataclass(frozen=True, eq=False)
class Cascade:
    """Stages of decision stumps, each on two or three upright rectangles in a square window."""

    side: int
    stages: Array  # a row a stage: the end of its stumps, and the sum that they must reach
    stumps: Array  # a row a stump: its threshold, and its votes below and above that
    rectangles: Array  # stumps x 3 x (x, y, width, height, weight)

    @classmethod
    def load(cls, path: Path) -> "Cascade":
        def numbers(parent: ElementTree.Element, where: str) -> Array:
            return np.array([(node.text or "").split() for node in parent.iterfind(where)], float)

        try:
            root = ElementTree.parse(path).getroot()[0]
            features = [numbers(feature, "rects/_") for feature in root.iterfind("features/_")]
            padded = np.array([np.pad(rows, ((0, 3 - len(rows)), (0, 0))) for rows in features])
            _, _, used, thresholds = numbers(root, ".//internalNodes").T
            ends = numbers(root, "stages/_/maxWeakCount").cumsum()
            cascade = cls(
                int(numbers(root, "width").item()),
                np.column_stack([ends, numbers(root, ".//stageThreshold") - 1e-5]),
                np.column_stack([thresholds, numbers(root, ".//leafValues")]),
                padded[used.astype(int)],
            )
            corners = padded[..., :2] + padded[..., 2:4]
            if ends[-1] != len(used) or padded[..., :4].min() < 0 or corners.max() > cascade.side:
                raise ValueError("its parts do not agree")
        except (ElementTree.ParseError, ValueError, IndexError) as error:
            raise Face3dError(f"{path} is damaged: run `face3d models fetch haar`") from error
        return cascade

    def windows(self, grey: Array, step: int) -> Array:
        """Nx2 corners of the windows, `step` pixels apart, that pass every stage."""
        sums, squares = cv2.integral2(grey, sdepth=cv2.CV_32S, sqdepth=cv2.CV_64F)
        x, y, width, height, weights = self.rectangles.transpose(2, 0, 1)
        first, down = y * sums.shape[1] + x, height * sums.shape[1]
        corners = np.stack([first, first + width, first + down, first + down + width], axis=-1)
        passed = np.zeros(np.maximum(np.subtract(grey.shape, self.side - 1), 0), bool)
        tables = self.stages, self.stumps, corners.astype(np.uint32), weights.copy()
        _scan(sums, squares, self.side, step, *tables, passed)
        return np.argwhere(passed)[:, ::-1]


@kernel
def _scan(
    sums: Array,
    squares: Array,
    side: int,
    step: int,
    stages: Array,
    stumps: Array,
    corners: Array,
    weights: Array,
    passed: Array,
) -> None:
    flat, area = sums.ravel(), (side - 2) ** 2
    for y in range(0, passed.shape[0], step):
        for x in range(0, passed.shape[1], step):
            # Contrast is measured a pixel inside the window.
            top, low, left, right = y + 1, y + side - 1, x + 1, x + side - 1
            total = float(sums[low, right] - sums[low, left] - sums[top, right] + sums[top, left])
            power = squares[low, right] - squares[low, left] - squares[top, right]
            contrast = math.sqrt(max(area * (power + squares[top, left]) - total * total, 0.0))
            if contrast <= _FLAT * area:
                continue
            at, start = np.uint32(y * sums.shape[1] + x), 0
            for stage in range(len(stages)):
                votes, end = 0.0, int(stages[stage, 0])
                for s in range(start, end):
                    value = 0.0
                    for r in range(3):
                        value += weights[s, r] * (
                            flat[at + corners[s, r, 0]]
                            - flat[at + corners[s, r, 1]]
                            - flat[at + corners[s, r, 2]]
                            + flat[at + corners[s, r, 3]]
                        )
                    votes += stumps[s, 1 + int(value >= stumps[s, 0] * contrast)]
                if votes < stages[stage, 1]:
                    break
                start = end
            passed[y, x] = start == len(stumps)
