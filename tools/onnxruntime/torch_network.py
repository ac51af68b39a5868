"""A style-transfer model's graph as PyTorch calls, to time the same network under torch.compile."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
import torch.nn.functional as F


def folded_graph(path: Path) -> Any:
    """The graph that a provider sees, with its constants folded."""
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        settings.optimized_model_filepath = f"{folder}/folded.onnx"
        onnxruntime.InferenceSession(str(path), settings, providers=["CPUExecutionProvider"])
        return onnx.load(settings.optimized_model_filepath).graph


def translate(node: Any, constants: dict[str, Any]) -> tuple[Callable[..., Any], int]:
    """A function for the node, and how many of the node's inputs it takes."""
    given = {item.name: onnx.helper.get_attribute_value(item) for item in node.attribute}
    pads = given.get("pads", [0] * 4)
    if node.op_type == "Conv" and pads[:2] == pads[2:] and given["auto_pad"] == b"NOTSET":
        layout = (given.get("strides", 1), pads[:2], given.get("dilations", 1), given["group"])
        return lambda x, weight, bias=None: F.conv2d(x, weight, bias, *layout), 3
    if node.op_type == "InstanceNormalization":
        eps = given["epsilon"]
        return lambda x, gamma, beta: F.instance_norm(x, weight=gamma, bias=beta, eps=eps), 3
    if node.op_type == "Pad" and given["mode"] == b"reflect":
        _, _, top, left, _, _, bottom, right = constants[node.input[1]].tolist()
        return lambda x: F.pad(x, (left, right, top, bottom), "reflect"), 1
    if node.op_type == "Resize" and given["mode"] == b"nearest":
        scales = constants[node.input[2]].tolist()[2:]
        return lambda x: F.interpolate(x, scale_factor=scales), 1
    if node.op_type in ("Relu", "Add"):
        return (F.relu, 1) if node.op_type == "Relu" else (torch.add, 2)
    raise ValueError(f"this {node.op_type} node has no translation to PyTorch")


def load_network(path: Path, dtype: Any, device: str) -> Callable[[Any], Any]:
    graph = folded_graph(path)
    constants = {item.name: onnx.numpy_helper.to_array(item) for item in graph.initializer}
    weights = {name: torch.tensor(array).to(device, dtype) for name, array in constants.items()}
    steps = []
    for node in graph.node:
        function, count = translate(node, constants)
        steps.append((function, list(node.input[:count]), node.output[0]))
    source, result = graph.input[0].name, graph.output[0].name

    def network(image: Any) -> Any:
        values = {**weights, source: image}
        for function, inputs, output in steps:
            values[output] = function(*[values[name] for name in inputs])
        return values[result]

    return network


def median_ms(call: Callable[[], object], runs: int) -> float:
    samples = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        call()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        samples.append(1e3 * (time.perf_counter() - start))
    return statistics.median(samples[1:])


def measure(
    path: Path, image: Any, half: bool, compiled: bool, runs: int
) -> tuple[float, float, Any]:
    """Device time, replayed from a CUDA graph; a call's time from host to host; the output."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    dtype = torch.float16 if half else torch.float32
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    network = load_network(path, dtype, device)
    network = torch.compile(network, dynamic=False) if compiled else network

    def whole_call() -> Any:
        return network(torch.from_numpy(image).to(device).to(dtype)).float().cpu().numpy()

    output = whole_call()
    call_ms = median_ms(whole_call, runs)
    if device == "cpu":
        return call_ms, call_ms, output
    resident = torch.from_numpy(image).to(device, dtype)
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        network(resident)
    return median_ms(recording.replay, runs), call_ms, output
