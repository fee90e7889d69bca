"""Writes small ONNX models and runs them, with nothing installed but onnxruntime."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from face3d.frame import Array
from face3d.memory import trim_heap

# Numbers from onnx.proto.
_FLOAT, _INT64 = 1, 7
_ATTRIBUTE_INT, _ATTRIBUTE_INTS = 2, 7
_IR_VERSION, _OPSET = 8, 13


class Graph:
    """A network with one float input, called `Graph.INPUT`, built an operator at a time."""

    INPUT = "input"

    def __init__(self, shape: Sequence[int | str]) -> None:
        """`shape` is the input's. A string stands for a size that varies."""
        self._fields = [(11, _input(shape))]

    def add(self, operator: str, *inputs: str | Array, **attributes: int | Sequence[int]) -> str:
        """Apply `operator` to earlier results and constants, and return the name of its result."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        result = f"{operator}{len(self._fields)}"
        node = _message(
            *((1, name) for name in names),
            (2, result),
            (4, operator),
            *((5, _attribute(name, value)) for name, value in attributes.items()),
        )
        self._fields.append((1, node))
        return result

    def serialise(self, *outputs: str) -> bytes:
        graph = _message(*self._fields, (2, "face3d"), *((12, _value(name)) for name in outputs))
        return _message((1, _IR_VERSION), (7, graph), (8, _message((2, _OPSET))))

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._fields)}"
        kind, dtype = (_INT64, "<i8") if array.dtype.kind == "i" else (_FLOAT, "<f4")
        data = np.asarray(array, dtype).tobytes()
        tensor = _message(*((1, size) for size in array.shape), (2, kind), (8, name), (9, data))
        self._fields.append((5, tensor))
        return name


def open_session(model: Path | bytes) -> Any:
    """An onnxruntime session that works on its caller's thread alone, and never spins."""
    # Its wheels report to Microsoft unless this is set before they start.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors are raised too
    options.enable_cpu_mem_arena = False  # it is no faster, and keeps all that a run ever took
    source = model if isinstance(model, bytes) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    trim_heap()
    return session


def of_any_size(model: bytes, shape: Sequence[int | str]) -> bytes:
    """`model` with another `shape` for its `Graph.INPUT`, and none stated for what follows."""
    graph = []
    for number, value in _fields(b"".join(part for n, part in _fields(model) if n == 7)):
        if number == 11 and dict(_fields(value))[1] == Graph.INPUT.encode():
            graph.append((number, _input(shape)))
        elif number == 12:
            graph.append((number, _value(dict(_fields(value))[1].decode())))
        elif number != 13:  # the shapes of the results within
            graph.append((number, value))
    return _message(*(field for field in _fields(model) if field[0] != 7), (7, _message(*graph)))


def _input(shape: Sequence[int | str]) -> bytes:
    sizes = (_message((2 if isinstance(size, str) else 1, size)) for size in shape)
    return _value(Graph.INPUT, (2, _message(*((1, size) for size in sizes))))


def _value(name: str, *shape: tuple[int, bytes]) -> bytes:
    return _message((1, name), (2, _message((1, _message((1, _FLOAT), *shape)))))


def _attribute(name: str, value: int | Sequence[int]) -> bytes:
    if isinstance(value, int):
        return _message((1, name), (3, value), (20, _ATTRIBUTE_INT))
    return _message((1, name), *((8, item) for item in value), (20, _ATTRIBUTE_INTS))


def _message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """Protocol buffers' encoding of numbered fields."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """The inverse of `_message`, with bytes for strings."""
    stream = io.BytesIO(message)

    def varint(shift: int = 0) -> int:
        (byte,) = stream.read(1)
        return (byte & 0x7F) << shift | (varint(shift + 7) if byte > 0x7F else 0)

    while stream.tell() < len(message):
        key, value = varint(), varint()
        yield key >> 3, stream.read(value) if key & 7 == 2 else value


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
