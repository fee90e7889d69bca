"""Converts the convolutional parts of timm's VGG16 and ResNet50 to ONNX.

Each result takes Nx3xHxW, normalised as for ImageNet, and gives the last map of features.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from face3d.frame import Array
from face3d.models.network import INPUT
from face3d.models.onnx_graph import Graph

Tensors = dict[str, Array]
_INPUT = ("batch", 3, "height", "width")
_VGG_STAGES = ((0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28))  # numbers of the layers
_RESNET_BLOCKS = (3, 4, 6, 3)
_LONGEST_HEADER = 1 << 20


def read_tensors(path: Path) -> Tensors:
    """The float32 tensors of a safetensors file. They are mapped: most of VGG16 is never read."""
    data = np.memmap(path, np.uint8, "r")
    length = int.from_bytes(data[:8].tobytes(), "little")
    if length > _LONGEST_HEADER:
        raise ValueError("it is not a safetensors file")
    return {
        name: np.frombuffer(
            data, "<f4", math.prod(entry["shape"]), 8 + length + entry["data_offsets"][0]
        ).reshape(entry["shape"])
        for name, entry in json.loads(data[8 : 8 + length].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def vgg16(tensors: Tensors) -> bytes:
    graph, x = Graph(_INPUT), INPUT
    for stage in _VGG_STAGES:
        for layer in stage:
            weights, bias = (tensors[f"features.{layer}.{part}"] for part in ("weight", "bias"))
            x = graph.add("Relu", graph.add("Conv", x, weights, bias, pads=[1] * 4))
        x = graph.add("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    return graph.serialise(x)


def resnet50(tensors: Tensors) -> bytes:
    graph = Graph(_INPUT)

    def layer(x: str, convolution: str, norm: str, stride: int = 1) -> str:
        """A convolution with the batch normalisation after it folded in."""
        gain = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        weights = tensors[f"{convolution}.weight"] * gain[:, None, None, None]
        bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
        pads = [weights.shape[2] // 2] * 4
        return graph.add("Conv", x, weights, bias, pads=pads, strides=[stride] * 2)

    x = graph.add("Relu", layer(INPUT, "conv1", "bn1", 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for group, blocks in enumerate(_RESNET_BLOCKS, 1):
        for block in range(blocks):
            at, stride = f"layer{group}.{block}", 2 if group > 1 and block == 0 else 1
            y = graph.add("Relu", layer(x, f"{at}.conv1", f"{at}.bn1"))
            y = graph.add("Relu", layer(y, f"{at}.conv2", f"{at}.bn2", stride))
            if block == 0:
                x = layer(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
            x = graph.add("Relu", graph.add("Add", layer(y, f"{at}.conv3", f"{at}.bn3"), x))
    return graph.serialise(x)


CONVERTERS: dict[str, Callable[[Tensors], bytes]] = {"vgg16": vgg16, "resnet50": resnet50}
