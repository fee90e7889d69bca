"""Runs one of the networks that ship with face3d."""

from functools import cache
from typing import Any

from face3d import weights
from face3d.frame import Array
from face3d.onnx_graph import open_session


@cache
def _session(name: str) -> Any:
    return open_session(weights.FOLDER / f"{name}.onnx")


def run_network(name: str, batch: Array) -> Array:
    output: Array = _session(name).run(None, {"input": batch})[0]
    return output
