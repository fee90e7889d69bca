"""Runs ONNX networks: those that ship with face3d, and any other."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from face3d.frame import Array
from face3d.memory import trim_heap
from face3d.models import weights

INPUT = "input"  # what our own networks, and those that we convert, call their input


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


def run_network(name: str, batch: Array) -> Array:
    output: Array = _session(name).run(None, {INPUT: batch})[0]
    return output


@cache
def _session(name: str) -> Any:
    return open_session(weights.FOLDER / f"{name}.onnx")
