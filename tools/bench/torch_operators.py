"""Each case as a PyTorch user would write it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from tables import CONV, Case, parse_sizes

Operator = Callable[[Tensor], Tensor]
Params = dict[str, str]

DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f64": torch.float64,
    "i8": torch.int8,
    "u8": torch.uint8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "bool": torch.bool,
}
ACTIVATIONS: dict[str, Operator] = {
    "none": lambda x: x,
    "relu": functional.relu,
    "silu": functional.silu,
}


def by_rows(planes: Tensor) -> Tensor:
    return planes.flatten(-2)


def by_columns(planes: Tensor) -> Tensor:
    return planes.transpose(-2, -1).flatten(-2)


def from_columns(sequences: Tensor, height: int, width: int) -> Tensor:
    return by_columns(sequences.unflatten(-1, (width, height)))


def cross_scan(x: Tensor) -> Tensor:
    forwards = torch.stack([by_rows(x), by_columns(x)], dim=1)
    return torch.cat([forwards, forwards.flip(-1)], dim=1)


def cross_merge(x: Tensor) -> Tensor:
    forwards, backwards = by_rows(x).chunk(2, dim=1)
    rows, columns = (forwards + backwards.flip(-1)).unbind(1)
    return rows + from_columns(columns, *x.shape[-2:])


def cross_scan_1b1(x: Tensor) -> Tensor:
    first, second, third, fourth = x.unbind(1)
    backwards = [by_rows(third).flip(-1), by_columns(fourth).flip(-1)]
    return torch.stack([by_rows(first), by_columns(second), *backwards], dim=1)


def cross_merge_1b1(x: Tensor) -> Tensor:
    first, second, third, fourth = by_rows(x).unbind(1)
    size = x.shape[-2:]
    backwards = [third.flip(-1), from_columns(fourth.flip(-1), *size)]
    return torch.stack([first, from_columns(second, *size), *backwards], dim=1)


def parse_pair(text: str) -> tuple[int, int]:
    sizes = parse_sizes(text)
    return sizes[0], sizes[-1]


def random_like(x: Tensor, *shape: int) -> Tensor:
    return torch.randn(shape, device=x.device).to(x.dtype)


# The makers below take what they use out of params.


def make_upsample(_: Tensor, params: Params) -> Operator:
    mode = {"floor": "nearest", "exact": "nearest-exact"}[params.pop("mode", "floor")]
    if "out" in params:
        size = parse_pair(params.pop("out"))
        return lambda x: functional.interpolate(x, size=size, mode=mode)
    scales = [float(scale) for scale in params.pop("scale").split("x")]
    return lambda x: functional.interpolate(x, scale_factor=(scales[0], scales[-1]), mode=mode)


def make_tril(_: Tensor, params: Params) -> Operator:
    diagonal = int(params.pop("diagonal", "0"))
    method = "triu" if params.pop("upper", "0") == "1" else "tril"
    method += "_" if params.pop("inplace", "0") == "1" else ""
    return lambda x: getattr(x, method)(diagonal)


def make_group_norm(example: Tensor, params: Params) -> Operator:
    groups, eps = int(params.pop("groups", "1")), float(params.pop("eps", "1e-5"))
    activate = ACTIVATIONS[params.pop("act", "none")]
    gamma, beta = (random_like(example, example.shape[1]) for _ in range(2))
    return lambda x: activate(functional.group_norm(x, groups, gamma, beta, eps))


def make_conv(example: Tensor, params: Params) -> Operator:
    channels, groups = int(params.pop("cout")), int(params.pop("groups", "1"))
    window, padding = parse_pair(params.pop("k")), parse_pair(params.pop("pad", "0"))
    stride, dilation = (parse_pair(params.pop(key, "1")) for key in ("stride", "dilation"))
    reflect = params.pop("mode", "zeros") == "reflect"
    normalise, eps = params.pop("no-norm", "0") == "0", float(params.pop("eps", "1e-5"))
    activate = ACTIVATIONS[params.pop("act", "relu")]
    params.pop("math", None)

    weight = random_like(example, channels, example.shape[1] // groups, *window) / window[0]
    if not example.is_contiguous():
        weight = weight.contiguous(memory_format=torch.channels_last)
    bias, gamma, beta = (random_like(example, channels) for _ in range(3))

    def layer(x: Tensor) -> Tensor:
        if reflect:
            x = functional.pad(x, [padding[1]] * 2 + [padding[0]] * 2, mode="reflect")
        x = functional.conv2d(x, weight, bias, stride, 0 if reflect else padding, dilation, groups)
        if normalise:
            return activate(functional.instance_norm(x, weight=gamma, bias=beta, eps=eps))
        return activate(x * gamma[:, None, None] + beta[:, None, None])

    return layer


MAKERS: dict[str, Callable[[Tensor, Params], Operator]] = {
    "cross_scan": lambda *_: cross_scan,
    "cross_merge": lambda *_: cross_merge,
    "cross_scan_1b1": lambda *_: cross_scan_1b1,
    "cross_merge_1b1": lambda *_: cross_merge_1b1,
    "upsample_nearest2d": make_upsample,
    "group_norm": make_group_norm,
    "tril": make_tril,
    CONV: make_conv,
}


def make_input(case: Case, device: str) -> Tensor:
    has_directions = case.op in ("cross_merge", "cross_scan_1b1", "cross_merge_1b1")
    shape = (case.shape[0], 4, *case.shape[1:]) if has_directions else case.shape
    x = (4 * torch.rand(shape, device=device)).to(DTYPES[case.dtype])
    if not case.channels_last:
        return x
    inner, last = ((1, 2), (-2, -1)) if has_directions else ((1,), (-1,))
    return x.movedim(inner, last).contiguous().movedim(last, inner)


def prepare(case: Case, device: str) -> tuple[Operator, Tensor]:
    """The case's operator and its input. Sets cuDNN's arithmetic as the case asks."""
    torch.backends.cudnn.allow_tf32 = case.math == "tf32"
    x = make_input(case, device)
    params = {key: value for key, value in case.params.items() if key != "variant"}
    operator = MAKERS[case.op](x, params)
    if params:
        raise ValueError(f"no PyTorch form for the parameters {', '.join(params)}")
    return operator, x
