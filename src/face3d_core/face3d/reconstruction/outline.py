"""Pulls the model's outline onto the edge of the face in a photo."""

import numpy as np

from face3d.frame import Array
from face3d.geometry.rigid import transform
from face3d.photos.perspective import robust
from face3d.reconstruction.head_model import FACE_END
from face3d.reconstruction.view import Rows, View, at

_STEP = 0.0004  # metres between the samples across an edge
_SPACING = 0.003  # metres of outline that count as one measurement
_ERROR = 0.0005  # metres; of a clear edge
_CLEAR = 0.25  # contrast
_HUE = 0.25


def outline_rows(view: View, reach: float) -> Rows:
    """Edges are looked for within about `reach` metres of the model's."""
    vertices, outwards = _outline(view)
    count = round(2 * reach / _STEP)
    offsets = np.arange(-count - 4, count + 5) * _STEP / view.pixel_size
    along = (
        outwards[:, None, None, ::-1]
        * (-1, 1)
        * np.array([-2, -1, 0, 1, 2])[:, None]
        * (0.0005 / view.pixel_size)
    )
    places = (
        view.pixels[vertices, None, None] + offsets[:, None, None] * outwards[:, None, None] + along
    )
    across = at(view.linear, places).mean(axis=2)
    inner = (across[:, 1:-7] + across[:, 2:-6] + across[:, 3:-5]) / 3
    outer = (across[:, 5:-3] + across[:, 6:-2] + across[:, 7:-1]) / 3
    change = np.linalg.norm(outer - inner, axis=2)
    contrast = change / np.linalg.norm(outer + inner, axis=2) * 2
    peak = (change >= np.roll(change, 1, 1)) & (change > np.roll(change, -1, 1))
    peak[:, [0, -1]] = False
    # The face's edge has skin on its inner side, and seldom on its outer.
    skin = _skin_likeness(view, across)
    score = contrast / (contrast + _CLEAR) * skin[:, :-8] * (1 - 0.7 * skin[:, 8:] * skin[:, :-8])
    distance = offsets[4:-4] * view.pixel_size
    odds = score * peak * np.exp(-0.5 * (distance / reach) ** 2)
    row, best = np.arange(len(vertices)), odds.argmax(axis=1).clip(1, 2 * count - 1)
    before, top, after = (change[row, best + k] for k in (-1, 0, 1))
    shift = (0.5 * (before - after) / (before + after - 2 * top - 1e-9)).clip(-0.5, 0.5)
    sure = odds[row, best] ** 2 / (odds.sum(axis=1) + 0.05)
    residuals = -(distance[best] + _STEP * shift)
    share = np.minimum(np.sqrt(view.basis.area[vertices]) / _SPACING, 1)
    weights = sure * share * robust(residuals, _ERROR + 0.15 * reach)
    return view.rows(vertices, outwards * view.pixel_size, residuals, weights)


def _outline(view: View) -> tuple[Array, Array]:
    """The vertices at which the face turns away before something far, and the way out from each."""
    ends = view.facing[view.basis.edges]
    crossing = ends[:, 0] * ends[:, 1] < 0
    vertices = np.unique(view.basis.edges[crossing, np.abs(ends[crossing]).argmin(axis=1)])
    tips = transform(view.pose, view.vertices[vertices] + 0.001 * view.normals[vertices])
    outwards = view.lens.project(tips) - view.pixels[vertices]
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True) + 1e-9
    beyond = view.pixels[vertices] + outwards * (1.2 + 0.0003 / view.pixel_size)
    free = view.clearance(beyond, view.depth[vertices]) > 0.02
    return vertices[free], outwards[free]


def _skin_likeness(view: View, colours: Array) -> Array:
    """From 0 to 1, by hue and, for what is far darker or brighter, by brightness."""
    clear = np.flatnonzero(view.basis.skin & (view.facing[:FACE_END] > 0.4))
    if not len(clear):
        return np.zeros(colours.shape[:-1])
    gap = np.log(colours) - np.median(np.log(at(view.linear, view.pixels[clear])), axis=0)
    level = gap.mean(axis=-1)
    hue = np.linalg.norm(gap - level[..., None], axis=-1)
    return np.asarray(1 / (1 + (hue / _HUE) ** 2 + (level / 1.3) ** 4))
