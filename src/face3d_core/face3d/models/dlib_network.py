"""Converts dlib's face embedding network to ONNX, which runs over ten times faster.

The result takes grey chips of 0-255, Nx1x150x150, and gives what dlib gives for the same grey in
all three channels. Every linear step that can be is folded into a convolution.
"""

import math
from collections.abc import Iterator

import numpy as np

from face3d.frame import Array
from face3d.models.network import INPUT
from face3d.models.onnx_graph import Graph

SIZE = 150
_CHANNEL_MEANS = np.array([122.782, 117.001, 104.298])
_GROUPS = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # channels, residual blocks


def convert(data: bytes) -> bytes:
    """The ONNX model for the contents of dlib's `.dat` file. ValueError if it is not that."""
    layers = _Layers(data)
    graph = Graph(["batch", 1, SIZE, SIZE])
    weights, bias = layers.convolution(32, 3, 7)
    bias -= weights.sum(axis=(2, 3)) @ _CHANNEL_MEANS / 256
    grey = weights.sum(axis=1, keepdims=True) / 256
    x = graph.add("Relu", graph.add("Conv", INPUT, grey, bias, strides=[2, 2]))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2])
    side, channels = 35, 32
    for group, (width, blocks) in enumerate(_GROUPS):
        if group > 0:
            x = _halving_block(graph, layers, x, side, channels, width)
            side, channels = side // 2, width
        for _ in range(blocks - (group > 0)):
            y = graph.add("Conv", x, *layers.convolution(width, width, 3), pads=[1] * 4)
            y = graph.add("Relu", y)
            y = graph.add("Conv", y, *layers.convolution(width, width, 3), pads=[1] * 4)
            x = graph.add("Relu", graph.add("Add", y, x))
    x = graph.add("Flatten", graph.add("GlobalAveragePool", x))
    return graph.serialise(graph.add("MatMul", x, layers.tensor(b"fc_2").reshape(256, 128)))


def _halving_block(
    graph: Graph, layers: "_Layers", x: str, side: int, channels: int, width: int
) -> str:
    y = graph.add("Conv", x, *layers.convolution(width, channels, 3), strides=[2, 2])
    y = graph.add("Relu", y)
    weights, bias = layers.convolution(width, width, 3)
    inner = (side - 1) // 2
    if inner == 1:  # all taps but the middle one would meet padding
        y = graph.add("Conv", y, weights[:, :, 1:2, 1:2], bias)
    else:
        y = graph.add("Conv", y, weights, bias, pads=[1] * 4)
    if inner < side // 2:
        y = graph.add("Pad", y, np.array([0, 0, 0, 0, 0, 0, 1, 1]))
    skip = graph.add("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
    if channels < width:  # a convolution, unlike Pad, keeps onnxruntime's blocked memory layout
        skip = graph.add("Conv", skip, np.eye(width, channels)[:, :, None, None])
    return graph.add("Relu", graph.add("Add", y, skip))


class _Layers:
    """Reads the parameters of one layer after another."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = 0

    def convolution(self, outputs: int, inputs: int, side: int) -> tuple[Array, Array]:
        """Weights and bias of the next convolution, with the affine layer after it folded in."""
        parameters = self.tensor(b"con_4")
        gain, shift = self.tensor(b"affine_").reshape(2, outputs)
        weights = parameters[:-outputs].reshape(outputs, inputs, side, side)
        return weights * gain[:, None, None, None], parameters[-outputs:] * gain + shift

    def tensor(self, tag: bytes) -> Array:
        self._offset = self._data.index(tag, self._offset) + len(tag)
        # A fully connected layer gives two sizes first. Then come a version and the shape.
        *_, samples, channels, rows, columns = self._integers(7 if tag == b"fc_2" else 5)
        count = math.prod([samples, channels, rows, columns])
        if self._offset + 4 * count > len(self._data):
            raise ValueError("the file is cut short")
        values = np.frombuffer(self._data, "<f4", count, self._offset)
        self._offset += values.nbytes
        return values.astype(np.float64)

    def _integers(self, count: int) -> Iterator[int]:
        for _ in range(count):
            length = int.from_bytes(self._data[self._offset : self._offset + 1]) & 0x0F
            start, self._offset = self._offset + 1, self._offset + 1 + length
            yield int.from_bytes(self._data[start : self._offset], "little")
