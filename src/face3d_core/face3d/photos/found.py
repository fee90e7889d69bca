"""A face that a 2D detector found."""

from collections.abc import Iterable
from dataclasses import dataclass

from face3d.frame import Array


@dataclass(frozen=True, eq=False)
class Found:
    box: tuple[float, float, float, float]  # x, y, width, height; it may leave the picture
    score: float  # 0 to 1
    # 5x2 pixels: the person's right eye, left eye, nose tip, right and left corner of the mouth
    points: Array | None = None

    @property
    def centre(self) -> tuple[float, float]:
        x, y, width, height = self.box
        return x + width / 2, y + height / 2

    @property
    def size(self) -> float:
        return max(self.box[2:])

    def moved(self, scale: float, left: float = 0.0, top: float = 0.0) -> "Found":
        """In a picture `scale` times as large, in which this one's corner is at `left`, `top`."""
        x, y, width, height = (side * scale for side in self.box)
        points = None if self.points is None else self.points * scale + (left, top)
        return Found((x + left, y + top, width, height), self.score, points)

    def overlap(self, other: "Found") -> float:
        """The share of the smaller box that lies in the other."""
        a, b, common = self.box, other.box, 1.0
        for i in (0, 1):
            common *= max(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]), 0.0)
        return common / min(a[2] * a[3], b[2] * b[3])


def distinct(finds: Iterable[Found]) -> list[Found]:
    """The best find of each face, best first."""
    kept: list[Found] = []
    for found in sorted(finds, key=lambda found: -found.score):
        if all(found.overlap(other) < 0.5 for other in kept):
            kept.append(found)
    return kept
