"""MTCNN's three networks, built as ONNX from facenet-pytorch's weight files without torch."""

import collections
import io
import pickle
from typing import Any

import numpy as np

from face3d.errors import Face3dError
from face3d.frame import Array
from face3d.models import catalogue
from face3d.models.network import INPUT, open_session
from face3d.models.onnx_graph import Graph

# For each network: the side of the max pool after each convolution (0 for none), and the layers
# that give face probability, box correction and landmarks.
_DESIGNS = {
    "pnet.pt": ((2, 0, 0), ("conv4_1", "conv4_2")),
    "rnet.pt": ((3, 3, 0), ("dense5_1", "dense5_2")),
    "onet.pt": ((3, 3, 2, 0), ("dense6_1", "dense6_2", "dense6_3")),
}


def load_network(name: str) -> Any:
    """A session that takes grey images of 0-255, Nx1xHxW."""
    path = catalogue.require_model(name)
    if not catalogue.is_intact(
        next(model for model in catalogue.CATALOGUE if model.name == name), path
    ):
        raise Face3dError(f"{path} is damaged: run `face3d models fetch mtcnn`")
    return open_session(_build(read_weights(path.read_bytes()), *_DESIGNS[name]))


def _build(weights: dict[str, Array], pools: tuple[int, ...], heads: tuple[str, ...]) -> bytes:
    graph = Graph(["batch", 1, "height", "width"])

    def layer(name: str, x: str) -> str:
        matrix, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        if name == "conv1":  # takes in the three equal channels, and their scaling to within 1
            bias = bias - matrix.sum(axis=(1, 2, 3)) * 127.5 / 128
            matrix = matrix.sum(axis=1, keepdims=True) / 128
        if matrix.ndim == 4:
            return graph.add("Conv", x, matrix, bias)
        return graph.add("Gemm", x, matrix, bias, transB=1)

    x = INPUT
    for number, pool in enumerate(pools, 1):
        slopes = weights[f"prelu{number}.weight"][:, None, None]
        x = graph.add("PRelu", layer(f"conv{number}", x), slopes)
        if pool:
            x = graph.add("MaxPool", x, kernel_shape=[pool, pool], strides=[2, 2], ceil_mode=1)
    if f"dense{(number := len(pools) + 1)}.weight" in weights:
        x = graph.add("Flatten", graph.add("Transpose", x, perm=[0, 3, 2, 1]))
        x = graph.add("PRelu", layer(f"dense{number}", x), weights[f"prelu{number}.weight"])
    logits, *rest = (layer(head, x) for head in heads)
    return graph.serialise(graph.add("Softmax", logits, axis=1), *rest)


def read_weights(data: bytes) -> dict[str, Array]:
    """The float tensors in torch's old file format: five pickles, then each storage's values."""
    file = io.BytesIO(data)
    *_, layouts, keys = (_Unpickler(file).load() for _ in range(5))
    storages = {
        key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4")
        for key in keys
    }
    return {
        name: storages[key][offset + np.tensordot(strides, np.indices(shape), 1)]
        for name, (key, offset, shape, strides) in layouts.items()
    }


class _Unpickler(pickle.Unpickler):
    """Builds dictionaries and tensor layouts, and can run nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        return {
            "collections.OrderedDict": collections.OrderedDict,
            "torch._utils._rebuild_tensor_v2": lambda *layout: layout[:4],
            "torch.FloatStorage": None,
        }[f"{module}.{name}"]

    def persistent_load(self, pid: Any) -> Any:
        return pid[2]  # the storage's key
