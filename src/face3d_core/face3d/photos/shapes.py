"""What flows between the stages that work on photos."""

from dataclasses import dataclass

from face3d.frame import Array, Frame


@dataclass(frozen=True, eq=False)
class PhotoFace:
    """One face in a photo."""

    frame: Frame  # the part of the photo round the head
    points: Array  # Nx2 landmarks in its pixels, hidden ones too; the usual 68 come first
    spread: Array  # N pixels by which each may be off
    pose: Array  # of the mean face, as in `Sample`


@dataclass(frozen=True, eq=False)
class Surface:
    """A coloured mesh in face coordinates."""

    vertices: Array  # Nx3 float32, metres
    triangles: Array  # Mx3 int32, counter-clockwise from outside
    colours: Array  # Nx3 uint8 sRGB
