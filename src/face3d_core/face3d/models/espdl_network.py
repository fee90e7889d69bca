"""Converts Espressif's face networks from their `.espdl` files to ONNX.

A file is a FlatBuffer that is laid out like ONNX, with channels last and whole numbers for weights.
The result takes RGB chips from -1 to 1, Nx3x112x112, and computes in floats.

onnxruntime leaves its fast memory layout for every PRelu. So all values are kept negated, which
turns a PRelu into a Relu and one small convolution, for both of which it stays.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from face3d.frame import Array
from face3d.models.network import INPUT
from face3d.models.onnx_graph import Graph

_MAGIC, _HEADER = b"EDL2", 16
_BLOCK = 16  # output channels that lie together in a tensor's data
_INTEGERS = {3: "i1", 6: "<i4"}  # by the schema's TensorDataType
# The places of the fields in the schema's tables.
_MODEL_GRAPH = 7
_GRAPH_NODES, _GRAPH_TENSORS = 0, 2
_NODE_INPUTS, _NODE_OUTPUTS, _NODE_OPERATOR, _NODE_ATTRIBUTES = 0, 1, 3, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_INT, _ATTRIBUTE_INTS = 0, 5, 11
_TENSOR_DIMS, _TENSOR_TYPE, _TENSOR_NAME, _TENSOR_DATA, _TENSOR_EXPONENTS = 0, 1, 6, 8, 13


def convert(data: bytes) -> bytes:
    """The ONNX model for the contents of an `.espdl` file. ValueError if it is not that."""
    if not data.startswith(_MAGIC):
        raise ValueError("it is no .espdl file")
    body = data[_HEADER:]
    source = _Fields(Table(body, int.from_bytes(body[:4], "little"))).child(_MODEL_GRAPH)
    tensors = {each.text(_TENSOR_NAME): _values(each) for each in source.children(_GRAPH_TENSORS)}
    graph, results = Graph(["batch", 3, 112, 112]), dict[str, str]()
    for node in source.children(_GRAPH_NODES):
        names = node.texts(_NODE_INPUTS)
        inputs = [results.get(name, INPUT) for name in names if name not in tensors]
        last = _translate(graph, node, inputs, [tensors[name] for name in names if name in tensors])
        results[node.texts(_NODE_OUTPUTS)[0]] = last
    return graph.serialise(graph.add("Neg", graph.add("Flatten", last)))


def _translate(graph: Graph, node: "_Fields", inputs: list[str], constants: list[Array]) -> str:
    """The layer's result negated, from its inputs negated."""
    attributes = {each.text(_ATTRIBUTE_NAME): each for each in node.children(_NODE_ATTRIBUTES)}
    match operator := node.text(_NODE_OPERATOR):
        case "Conv":
            group = attributes["group"].number(_ATTRIBUTE_INT, number_types.Int64Flags)
            kernels = _kernels(constants[0], grouped=group > 1)
            if inputs == [INPUT]:
                kernels = -kernels[:, ::-1]  # the maker's networks take blue first
            steps = {key: attributes[key].numbers(_ATTRIBUTE_INTS) for key in ("pads", "strides")}
            return graph.add("Conv", *inputs, kernels, -constants[1], group=group, **steps)
        case "PRelu":
            slopes = constants[0].reshape(-1, 1, 1, 1) - 1
            bend = graph.add("Conv", graph.add("Relu", *inputs), slopes, group=len(slopes))
            return graph.add("Add", bend, *inputs)
        case "Gemm":
            matrix = _kernels(constants[0], grouped=False)[..., 0, 0]
            return graph.add("Gemm", *inputs, matrix, -constants[1], transB=1)
        case "Transpose":  # to channels first, as they are here already
            return inputs[0]
        case "Concat":
            return graph.add("Concat", *inputs, axis=1)
        case "Add" | "Flatten":
            return graph.add(operator, *inputs)
    raise ValueError(f"it has a {operator} layer")


def _kernels(stored: Array, grouped: bool) -> Array:
    """Outputs x inputs x rows x columns, from blocks of outputs."""
    height, width, *channels = stored.shape
    inputs, outputs = channels[::-1] if grouped else channels
    blocks = stored.reshape(outputs // _BLOCK, height, width, inputs, _BLOCK)
    return blocks.transpose(0, 4, 3, 1, 2).reshape(outputs, inputs, height, width)


def _values(tensor: "_Fields") -> Array:
    shape = tensor.numbers(_TENSOR_DIMS)
    kind = _INTEGERS[tensor.number(_TENSOR_TYPE, number_types.Int32Flags)]
    start = tensor.table.Vector(tensor.offset(_TENSOR_DATA))
    whole = np.frombuffer(tensor.table.Bytes, kind, int(np.prod(shape)), start).reshape(shape)
    return np.asarray(np.ldexp(whole.astype(np.float32), tensor.numbers(_TENSOR_EXPONENTS)[0]))


@dataclass(frozen=True)
class _Fields:
    """A table of the file, whose fields go by their place in the schema."""

    table: Any

    def offset(self, place: int) -> int:
        return int(self.table.Offset(4 + 2 * place))

    def number(self, place: int, kind: Any) -> int:
        return int(self.table.Get(kind, self.table.Pos + self.offset(place)))

    def numbers(self, place: int) -> list[int]:
        vector = self.table.GetVectorAsNumpy(number_types.Int64Flags, self.offset(place))
        return list(vector.tolist())

    def text(self, place: int) -> str:
        return str(self.table.String(self.table.Pos + self.offset(place)).decode())

    def texts(self, place: int) -> list[str]:
        return [self.table.String(at).decode() for at in self._elements(place)]

    def child(self, place: int) -> "_Fields":
        return self._at(self.table.Pos + self.offset(place))

    def children(self, place: int) -> list["_Fields"]:
        return [self._at(at) for at in self._elements(place)]

    def _at(self, position: int) -> "_Fields":
        return _Fields(Table(self.table.Bytes, self.table.Indirect(position)))

    def _elements(self, place: int) -> range:
        start = self.table.Vector(self.offset(place))
        return range(start, start + 4 * self.table.VectorLen(self.offset(place)), 4)
