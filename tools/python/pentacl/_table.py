"""The library's table of operators, which gives every parameter's place, type and default."""

import operator
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _descs, _native
from ._errors import InvalidError
from ._native import Aliasing, Desc, DType, ParamType

Params = tuple[tuple[str, Any], ...]
Descs = Sequence[Desc | None]
Sizes = int | Sequence[int]
Activation = str | tuple[str, float | None] | tuple[str, float | None, float | None] | None

TABLE = _native.operators()

_FORMATS = {
    ParamType.int64: "q",
    ParamType.double: "d",
    ParamType.bool: "I",
    ParamType.enum: "i",
    ParamType.dtype: "i",
    ParamType.activation: "i",
}
_PLAIN = frozenset((int, float, str, bool, type(None)))
_PYTORCH_ACTIVATIONS = {
    "relu6": "clip:0:6",
    "hardtanh": "clip",
    "hardsigmoid": "hard_sigmoid",
    "hardswish": "hard_swish",
}


class Param:
    """One field of an operator's struct of parameters."""

    def __init__(self, info: "_native.ParamInfo") -> None:
        self.name, self.type, self.choices = info["name"], info["type"], info["choices"]
        self.offset, self.values_offset = info["offset"], info["values_offset"]
        self.count, self.is_optional = info["count"], info["is_optional"]
        self.item = struct.Struct(_FORMATS[self.type])

    def read(self, params: bytes) -> Any:
        """The value in Python's terms. An array of equal numbers reads as one."""
        values = struct.unpack_from(self.item.format * self.count, params, self.offset)
        if self.choices:
            return self.choices[values[0]]
        if self.type == ParamType.bool:
            return bool(values[0])
        return values[0] if len(set(values)) == 1 else values

    def write(self, params: bytearray, value: Any) -> None:
        """None leaves a number as it is, and one number serves a whole array."""
        if self.type == ParamType.activation:
            value = self._write_activation_values(params, value)
        is_list = isinstance(value, tuple) and self.count > 1
        values = value if is_list else (value,)
        if len(values) not in (1, self.count):
            raise InvalidError(f"{self.name} has {len(values)} values; it takes 1 or {self.count}")
        for index, item in enumerate(values * (self.count // len(values))):
            if item is None:
                continue
            place, raw = self.offset + index * self.item.size, self._raw(item)
            # The default of such a parameter tells the library that it was not given.
            if self.is_optional and self.item.unpack_from(params, place) == (raw,):
                raise InvalidError(f"{self.name} is {item}, which is outside its range")
            self.item.pack_into(params, place, raw)

    def _write_activation_values(self, params: bytearray, activation: Any) -> str:
        activation = activation or "none"
        name, *values = activation if isinstance(activation, tuple) else (activation,)
        name, *spelled = _PYTORCH_ACTIVATIONS.get(name, str(name)).split(":")
        values = [*spelled, *values]
        if name == "clip":
            for place, unbounded in enumerate(("-inf", "inf")[: len(values)]):
                values[place] = unbounded if values[place] is None else values[place]
        while values and values[-1] is None:  # which leaves the default
            values.pop()
        try:
            numbers = [float(value) for value in values]
        except (TypeError, ValueError):
            raise TypeError(f"the parameters of {name} must be single numbers") from None
        packed = _native.activation_values(numbers)
        params[self.values_offset : self.values_offset + len(packed)] = packed
        return name

    def _raw(self, value: Any) -> float:
        if self.choices:
            if value not in self.choices:
                raise InvalidError(f"{self.name} is {value!r}; it must be one of {self.choices}")
            return self.choices.index(value)
        if self.type == ParamType.dtype:
            return _descs.to_dtype(value)
        if self.type == ParamType.bool:
            return bool(value)
        try:
            number = float(value) if self.type == ParamType.double else operator.index(value)
        except (TypeError, ValueError):
            wanted = "a number" if self.type == ParamType.double else "an integer"
            raise TypeError(f"{self.name} is {value!r}; it must be {wanted}") from None
        if self.type == ParamType.int64 and not -(2**63) <= number < 2**63:
            raise InvalidError(f"{self.name} is {number}; it must fit 64 bits")
        return number


class Operator:
    """One row of the table."""

    def __init__(self, name: str) -> None:
        row = TABLE[name]
        self.name, self.index, self.inputs = name, row["index"], row["inputs"]
        self.default_params = row["default_params"]
        self.params = {info["name"]: Param(info) for info in row["params"]}
        self.defaults = {name: each.read(self.default_params) for name, each in self.params.items()}
        # The input that the output may be, and what a plan calls that.
        self.aliasing = {
            0 if kind == Aliasing.in_place else self.inputs.index("residual"): kind
            for kind in row["aliasing"]
        }

    def encode(self, params: Params, inputs: Descs) -> bytes:
        encoded = bytearray(self.default_params)
        for name, value in params:
            if name not in self.params:
                raise TypeError(f"{self.name}() got an unexpected keyword argument {name!r}")
            self.params[name].write(encoded, value)
        return bytes(encoded)

    def infer(self, params: Params, inputs: Descs) -> Desc:
        # The library infers a planar output for a channels-last view, which is slow to write.
        models = [
            _descs.dense_like(desc) if desc is not None and _descs.has_channels_last(desc) else desc
            for desc in inputs
        ]
        return _descs.intern(_native.infer(self.index, self.encode(params, inputs), models))


class Copy(Operator):
    """The library's copy has no parameters, but must be told its output."""

    def encode(self, params: Params, inputs: Descs) -> bytes:
        return self.default_params

    def infer(self, params: Params, inputs: Descs) -> Desc:
        (source,), wanted = inputs, dict(params)
        if source is None:
            raise InvalidError("input is None; copy needs it")
        dtype = source.dtype if wanted.get("dtype") is None else _descs.to_dtype(wanted["dtype"])
        return _descs.dense(dtype, source.shape, wanted.get("channels_last", False))


class Binary(Operator):
    """Promotes as PyTorch does: unlike types give f32, and a scalar follows a tensor."""

    def encode(self, params: Params, inputs: Descs) -> bytes:
        operands = [desc for desc in inputs[:2] if desc is not None]
        dtypes = {desc.dtype for desc in [desc for desc in operands if desc.shape] or operands}
        dtype = dtypes.pop() if len(dtypes) == 1 else DType.f32
        if dtype in (DType.f32, DType.f16, DType.bf16):  # else the library names the operand
            params += (("output_dtype", dtype.name),)
        return super().encode(params, inputs)


COPY = Copy("copy")
BINARY = Binary("binary")


def required(name: str, value: Any) -> Any:
    """For an argument that has no default in PyTorch, where None would take the table's."""
    if value is None:
        raise TypeError(f"{name} is None; it must be given")
    return value


def sides(padding: Any) -> Any:
    """PyTorch's pair of paddings as the library's top, left, bottom and right."""
    if type(padding) is int:
        return padding
    padding = padding if type(padding) is tuple else frozen(padding)
    return padding * 2 if isinstance(padding, tuple) and len(padding) == 2 else padding


def frozen(value: Any) -> Any:
    """Lists and arrays of numbers as tuples, which can be part of a key."""
    if type(value) in _PLAIN:
        return value
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    return tuple(map(frozen, value)) if isinstance(value, (list, tuple)) else value


def holds_array(value: object) -> bool:
    """PyTorch's tensors hash by identity, so a key that holds one would miss a change to it."""
    if isinstance(value, tuple):
        return any(map(holds_array, value))
    return hasattr(value, "__array__") and not isinstance(value, np.generic | type)
