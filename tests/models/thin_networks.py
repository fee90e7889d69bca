"""VGG16 and ResNet50 with a few random channels, in timm's layout."""

import json

import numpy as np

from face3d.models.network import INPUT
from face3d.models.onnx_graph import Graph

WIDTH = 8


def thin_vgg16(rng):
    tensors = {}
    for layer in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28):
        tensors[f"features.{layer}.weight"] = _kernel(rng, WIDTH if layer else 3, 3)
        tensors[f"features.{layer}.bias"] = rng.normal(0.05, 0.05, WIDTH)
    return tensors


def thin_resnet50(rng):
    layers = [("conv1", "bn1", 3, 7)]
    for group, blocks in enumerate((3, 4, 6, 3), 1):
        layers.append((f"layer{group}.0.downsample.0", f"layer{group}.0.downsample.1", WIDTH, 1))
        for at in (f"layer{group}.{block}" for block in range(blocks)):
            layers += [(f"{at}.conv{n}", f"{at}.bn{n}", WIDTH, 3 - 2 * (n % 2)) for n in (1, 2, 3)]
    tensors = {}
    for convolution, norm, inputs, side in layers:
        tensors[f"{convolution}.weight"] = _kernel(rng, inputs, side)
        for part, middle in {"weight": 0.7, "bias": 0, "running_mean": 0, "running_var": 1}.items():
            tensors[f"{norm}.{part}"] = rng.normal(middle, 0.1, WIDTH)
    return tensors


def safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        start, data = len(data), data + values.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": [start, len(data)]}
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def _kernel(rng, inputs, side):
    return rng.normal(0, np.sqrt(2 / inputs) / side, (WIDTH, inputs, side, side))


def write_network(path, shape, outputs=64):
    """A network whose outputs are all the mean of its input."""
    graph = Graph(shape)
    mean = graph.add("ReduceMean", graph.add("Flatten", INPUT), axes=[1])
    path.write_bytes(graph.serialise(graph.add("MatMul", mean, np.ones((1, outputs)))))
    return str(path)
