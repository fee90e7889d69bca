"""Builds small ONNX models, an operator at a time."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from face3d.frame import Array
from face3d.models.network import INPUT

_IR_VERSION, _OPSET = 8, 13  # which every onnxruntime that we support reads


class Graph:
    """A network with one float input, called `INPUT`."""

    def __init__(self, shape: Sequence[int | str]) -> None:
        """`shape` is the input's. A string stands for a size that varies."""
        self._graph = helper.make_graph([], "face3d", [_value(INPUT, shape)], [])

    def add(self, operator: str, *inputs: str | Array, **attributes: int | Sequence[int]) -> str:
        """Apply `operator` to earlier results and constants, and return the name of its result."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{operator}{len(self._graph.node)}"
        node = helper.make_node(operator, names, [result])
        node.attribute.extend(helper.make_attribute(*each) for each in attributes.items())
        self._graph.node.append(node)
        return result

    def serialise(self, *outputs: str) -> bytes:
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(self._graph, ir_version=_IR_VERSION, opset_imports=opsets)
        model.graph.output.extend(map(_value, outputs))
        return bytes(model.SerializeToString())

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._graph.initializer)}"
        values = np.asarray(array, np.int64 if array.dtype.kind == "i" else np.float32)
        self._graph.initializer.append(numpy_helper.from_array(values, name))
        return name


def _value(name: str, shape: Sequence[int | str] | None = None) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
