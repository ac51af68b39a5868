"""Types and descriptions of tensors, between NumPy's terms and the library's."""

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._errors import InvalidError
from ._native import Desc, DType, Layout

Shape = tuple[int, ...]
NDArray = np.ndarray[Any, np.dtype[Any]]

# The fastest variants need offsets that are multiples of this.
ALIGNMENT = 16
KEPT_DESCS = 4096

# NumPy has no bfloat16. Without ml_dtypes, this carries PyTorch's bits.
RAW_BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

_SPELLINGS = {"f": "float", "bf": "bfloat", "i": "int", "u": "uint", "bool": "bool"}


def _numpy_name(dtype: DType) -> str:
    kind = dtype.name.rstrip("0123456789")
    return _SPELLINGS[kind] + dtype.name.removeprefix(kind)


_BY_NAME = {name: dtype for dtype in DType for name in (_numpy_name(dtype), dtype.name)}


@functools.cache
def from_numpy(dtype: np.dtype[Any]) -> DType:
    if dtype == RAW_BFLOAT16:
        return DType.bf16
    if dtype.name not in _BY_NAME:
        raise InvalidError(f"the type is {dtype}; it must be a real number of up to 64 bits")
    return _BY_NAME[dtype.name]


def to_dtype(dtype: DTypeLike) -> DType:
    """Takes what NumPy does, and also "bfloat16", "bf16", "f16" and "f32"."""
    # To NumPy, "f16" is a long double, and "i8" has 64 bits.
    if isinstance(dtype, str) and dtype in ("bfloat16", "bf16", "f16", "f32"):
        return _BY_NAME[dtype]
    return from_numpy(np.dtype(dtype))


@functools.cache
def to_numpy(dtype: DType) -> np.dtype[Any]:
    if dtype != DType.bf16:
        return np.dtype(_numpy_name(dtype))
    try:
        bfloat16: type[np.generic] = importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        return RAW_BFLOAT16
    return np.dtype(bfloat16)


@functools.lru_cache(KEPT_DESCS)
def describe(dtype: DType, shape: Shape, strides: Shape, is_aligned: bool) -> Desc:
    """Equal tensors get one object, so that a plan's key is quick to hash and to compare."""
    usual = Desc.dense(dtype, shape, Layout.contiguous).strides
    if 0 not in shape:
        axes = zip(shape, strides, usual, strict=True)
        usual = tuple(own if size > 1 else other for size, own, other in axes)
    if usual != strides:
        return describe(dtype, shape, usual, is_aligned)
    return Desc.strided(dtype, shape, strides, is_aligned)


def intern(desc: Desc) -> Desc:
    return describe(desc.dtype, desc.shape, desc.strides, True)


@functools.lru_cache(KEPT_DESCS)
def dense(dtype: DType, shape: Shape, channels_last: bool = False) -> Desc:
    if any(size.bit_length() > 63 for size in shape):
        raise InvalidError(f"the shape is {shape}; each size must fit 64 bits")
    layout = Layout.channels_last if channels_last else Layout.contiguous
    return intern(Desc.dense(dtype, shape, layout))


@functools.lru_cache(KEPT_DESCS)
def dense_like(desc: Desc) -> Desc:
    """Channels-last if `desc` is such an image, or a slice or a crop of one."""
    return dense(desc.dtype, desc.shape, has_channels_last(desc))


def has_channels_last(desc: Desc) -> bool:
    return len(desc.shape) == 4 and desc.strides[1] == 1


@functools.lru_cache(KEPT_DESCS)
def describe_bytes(
    dtype: np.dtype[Any], shape: Shape, byte_strides: Shape, misalignment: int
) -> Desc | None:
    """Describes an array in NumPy's terms, or gives None if no kernel can read it as it lies."""
    own_dtype = from_numpy(dtype)
    size = dtype.itemsize
    steps = [step for count, step in zip(shape, byte_strides, strict=True) if count > 1]
    is_awkward = any(step < 0 or step % size for step in (misalignment, *steps))
    if not dtype.isnative or (is_awkward and 0 not in shape):
        return None
    strides = tuple(step // size for step in byte_strides)
    return describe(own_dtype, shape, strides, misalignment == 0)


@functools.lru_cache(KEPT_DESCS)
def byte_strides(desc: Desc) -> Shape:
    size = to_numpy(desc.dtype).itemsize
    return tuple(stride * size for stride in desc.strides)
