"""pentacl's operators written with PyTorch's own, as a second opinion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "u8": torch.uint8,
    "i64": torch.int64,
}
NONE, RELU, SILU = range(3)


@dataclass(frozen=True)
class Params:
    """The parameters of all operators; each reads its own."""

    stride: Sequence[int] = (1, 1)
    dilation: Sequence[int] = (1, 1)
    padding: Sequence[int] = (0, 0, 0, 0)  # top, left, bottom, right
    reflect: bool = False
    norm: bool = True
    groups: int = 1
    eps: float = 1e-5
    activation: int = NONE
    scale: Sequence[float] = (0, 0)  # 0: not given
    exact: bool = False
    diagonal: int = 0
    upper: bool = False


def scan(planes: Tensor, direction: int) -> Tensor:
    sequence = (planes.transpose(-1, -2) if direction % 2 else planes).flatten(-2)
    return sequence.flip(-1) if direction >= 2 else sequence


def unscan(planes: Tensor, direction: int) -> Tensor:
    height, width = planes.shape[-2:]
    sequence = planes.flatten(-2).flip(-1) if direction >= 2 else planes.flatten(-2)
    if direction % 2:
        return sequence.unflatten(-1, (width, height)).transpose(-1, -2).flatten(-2)
    return sequence


def cross(op: str, x: Tensor) -> Tensor:
    move = scan if op.startswith("cross_scan") else unscan
    moved = torch.stack([move(x if op == "cross_scan" else x[:, k], k) for k in range(4)], 1)
    return moved.sum(1) if op == "cross_merge" else moved


def upsample(x: Tensor, size: Sequence[int], params: Params) -> Tensor:
    """Resizes a picture of indices, since PyTorch's arithmetic depends on the element type."""
    aten = torch.ops.aten
    resize = aten._upsample_nearest_exact2d if params.exact else aten.upsample_nearest2d
    height, width = x.shape[-2:]
    indices = torch.arange(height * width, dtype=torch.float32).view(1, 1, height, width)
    sources = resize(indices, list(size), *(scale or None for scale in params.scale))
    return x.flatten(-2)[:, :, sources[0, 0].long()]


def normalise(x: Tensor, groups: int, eps: float) -> Tensor:
    return torch.group_norm(x.contiguous(), groups, None, None, eps)


def finish(x: Tensor, tensors: Mapping[str, Tensor], params: Params) -> Tensor:
    """Gamma, beta, the activation and the residual."""
    per_channel = [-1] + [1] * (x.dim() - 2)
    if "gamma" in tensors:
        x = x * tensors["gamma"].view(per_channel)
    if "beta" in tensors:
        x = x + tensors["beta"].view(per_channel)
    if params.activation != NONE:
        x = functional.relu(x) if params.activation == RELU else functional.silu(x)
    return x + tensors["residual"] if "residual" in tensors else x


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None, params: Params) -> Tensor:
    top, left, bottom, right = params.padding
    x = functional.pad(x, (left, right, top, bottom), "reflect" if params.reflect else "constant")
    stride, dilation = tuple(params.stride), tuple(params.dilation)
    return functional.conv2d(x, weight, bias, stride, 0, dilation, params.groups)


def evaluate(
    op: str, tensors: Mapping[str, Tensor], shape: Sequence[int], params: Params
) -> Tensor:
    """The output, of this shape, of an operator on tensors in double. copy does not round."""
    x = tensors["input"]
    if op.startswith("cross_"):
        return cross(op, x)
    if op == "upsample_nearest2d":
        return upsample(x, shape[-2:], params)
    if op == "tril":
        # PyTorch's own sums overflow on the extremes.
        reach = sum(x.shape[-2:])
        diagonal = max(-reach, min(params.diagonal, reach))
        return x.triu(diagonal) if params.upper else x.tril(diagonal)
    if op == "group_norm":
        return finish(normalise(x, params.groups, params.eps), tensors, params)
    if op == "conv_instance_norm_relu":
        sums = convolve(x, tensors["weight"], tensors.get("bias"), params)
        normalised = normalise(sums, sums.shape[1], params.eps) if params.norm else sums
        return finish(normalised, tensors, params)
    if op == "copy":
        return x
    raise ValueError(f"{op} is no operator")
