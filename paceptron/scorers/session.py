"""ONNX Runtime, which is imported only here, and only when a graph first has to run."""

import os
import sys
from typing import Any

FATAL_ONLY = 4  # ONNX Runtime's own log may quote a row's values


def is_loaded() -> bool:
    return "onnxruntime" in sys.modules


def open_session(graph: bytes) -> Any:
    """A session on one thread, with telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
    options.enable_cpu_mem_arena = False  # an arena keeps the memory of the largest batch for good
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
