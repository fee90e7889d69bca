"""A time-of-flight camera, with its noise, flying pixels and drop-outs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from face3d.frame import Array, Camera, Frame
from face3d.geometry.mesh import Mesh, vertex_normals
from face3d.geometry.raster import rasterise
from face3d.jit import kernel

_LENS = Camera(210.0, 210.0, 111.5, 85.0)
OVERSAMPLING = 2
COUNTS = 4000.0  # intensity of a white surface that faces the camera at 1 m


@dataclass(frozen=True)
class TofCamera:
    """The defaults are those of a small 224x171 module with a 56-degree lens."""

    width: int = 224
    height: int = 171
    lens: Camera = _LENS
    noise: float = 0.0025  # metres of depth noise on skin at 1 m; it grows as the light fades
    grain: float = 0.02  # relative intensity noise there
    floor: float = 0.02  # returns weaker than this share of white at 1 m give no depth
    depth_step: float = 0.001
    depth_blur: float = 0.0  # pixels; some cameras smooth their depth
    blur: float = 0.4  # pixels, of the lens
    skin_bias: float = 0.011  # metres by which skin reads too far
    falloff: float = 0.8  # power of the cosine in diffuse shading
    sun: tuple[float, float, float] = (0.0, 0.0, 0.0)  # towards it; its length is its strength

    def resized(self, width: int, height: int) -> "TofCamera":
        """A camera with as wide a view, and other pixels."""
        focal = self.lens.fx * width / self.width
        lens = Camera(focal, focal, (width - 1) / 2, (height - 1) / 2)
        return replace(self, width=width, height=height, lens=lens)

    def render(self, meshes: Iterable[Mesh]) -> Array:
        """The ideal, oversampled view of meshes in the optical frame: 1/z, return, sunlight."""
        lens, n = self.lens, OVERSAMPLING
        fine = (lens.fx * n, lens.fy * n, (lens.cx + 0.5) * n - 0.5, (lens.cy + 0.5) * n - 0.5)
        image = np.zeros((self.height * n, self.width * n, 3), np.float32)
        for mesh in meshes:
            surface = np.empty((3, len(mesh.albedo)), np.float32)
            surface[0], surface[1], surface[2] = mesh.albedo, mesh.gloss, mesh.skin * self.skin_bias
            normals = vertex_normals(mesh.vertices, mesh.triangles)
            lit = _shade(
                mesh.vertices, normals, surface, fine, self.falloff, np.array(self.sun, float)
            )
            rasterise(lit, mesh.triangles, image)
        return image

    def capture(
        self, meshes: Iterable[Mesh], rng: np.random.Generator, stamp: float = 0.0
    ) -> Frame:
        view = self.render(meshes)
        # A pixel on an edge mixes the returns of both sides, and so flies between them.
        view[..., 0] = view[..., 1] / np.maximum(view[..., 0], 1e-6)
        view = cv2.resize(view, (self.width, self.height), interpolation=cv2.INTER_AREA)
        weighted, signal, sunlight = cv2.split(cv2.GaussianBlur(view, (5, 5), self.blur))
        strength = np.maximum(signal, 1e-6)
        depth = weighted / strength
        jitter = rng.standard_normal((3, *depth.shape), dtype=np.float32)
        spread = np.sqrt(0.5 * (strength + sunlight + 0.03)) / strength
        valid = signal * (1 + 0.25 * jitter[2]) > self.floor
        depth = np.where(valid, depth + self.noise * spread * jitter[0], 0).astype(np.float32)
        if self.depth_blur:
            depth = cv2.bilateralFilter(depth, 5, 0.025, self.depth_blur)
        depth = np.round(depth / self.depth_step) * self.depth_step * (valid & (depth > 0.1))
        intensity = signal + sunlight + self.grain * spread * strength * jitter[1]
        intensity = np.round(np.clip(intensity * COUNTS, 0, 65535))
        return Frame(depth.astype(np.float32), intensity.astype(np.float32), self.lens, stamp)


@kernel
def _shade(
    vertices: Array,
    normals: Array,
    surface: Array,
    lens: tuple[float, float, float, float],
    falloff: float,
    sun: Array,
) -> Array:
    """Vertices as `rasterise` takes them, lit by the lamp that sits beside the lens."""
    lit = np.zeros((len(vertices), 5), np.float32)
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        if z < 0.05:
            continue
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        distance = math.sqrt(x * x + y * y + z * z)
        facing = np.float32(max(-(x * nx + y * ny + z * nz) / distance, 0.03))
        albedo, gloss, bias = surface[0, i], surface[1, i], surface[2, i]
        lit[i, 0], lit[i, 1] = x / z * lens[0] + lens[2], y / z * lens[1] + lens[3]
        lit[i, 2] = 1.0 / (z + bias * z / distance)
        lit[i, 3] = (albedo * facing ** np.float32(falloff) + gloss * facing**24) / distance**2
        lit[i, 4] = albedo * max(nx * sun[0] + ny * sun[1] + nz * sun[2], 0.0)
    return lit
