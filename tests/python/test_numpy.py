"""NumPy arrays as users have them, in and out."""

from collections.abc import Callable
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.typing import DTypeLike

import pentacl
from samples import NDArray, assert_close, assert_same, randn

pytestmark = pytest.mark.usefixtures("host_memory")

X = randn(2, 8, 6, 10)


def shifted(array: NDArray, offset: int) -> NDArray:
    memory = np.zeros(array.nbytes + 32, np.uint8)
    start = -memory.ctypes.data % 16 + offset
    result = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    result[...] = array
    return result


def field_of_records(array: NDArray) -> NDArray:
    records = np.zeros(array.shape, [("tag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS: dict[str, Callable[[NDArray], NDArray]] = {
    "contiguous": np.copy,
    "fortran": np.asfortranarray,
    "channels last": lambda x: x.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2),
    "gaps": lambda x: x.repeat(3, 3)[..., ::3],
    "negative": lambda x: x[:, ::-1, :, ::-1].copy()[:, ::-1, :, ::-1],
    "off by an element": lambda x: shifted(x, 4),
    "off by a byte": lambda x: shifted(x, 1),
    "odd strides": field_of_records,
    "byte-swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_any_layout_as_input_as_output_and_as_both(layout: Callable[[NDArray], NDArray]) -> None:
    x, out = layout(X), layout(np.full_like(X, np.nan))
    assert_same(pentacl.tril(x), np.tril(X))
    assert_same(pentacl.asarray(x), X)
    assert pentacl.tril(X, out=out) is out
    assert np.array_equal(out, np.tril(X))
    assert np.array_equal(x, X)
    pentacl.tril(x, out=x)
    assert np.array_equal(x, np.tril(X))


def test_the_gaps_of_an_output_stay_as_they_were() -> None:
    whole = np.full((2, 8, 6, 21), 7, np.float32)
    pentacl.tril(X, out=whole[..., 1::2])
    assert_same(whole[..., 1::2], np.tril(X))
    assert (whole[..., ::2] == 7).all()


def test_an_output_may_overlap_the_inputs_in_any_way() -> None:
    memory = randn(9, 8)
    want = np.tril(memory[:8])
    assert_same(pentacl.tril(memory[:8], out=memory[1:]), want)
    square = randn(8, 8)
    want = square * square.T
    assert_close(pentacl.mul(square, square.T, out=square), want)
    weight, residual = randn(8, 8, 3, 3), randn(2, 8, 6, 10, seed=1)
    want = pentacl.conv2d(X, weight, padding=1) + residual
    assert_close(pentacl.conv2d(X, weight, padding=1, residual=residual, out=residual), want)


def test_broadcast_and_read_only_inputs(tmp_path: Path) -> None:
    broadcast = np.broadcast_to(X[:1, :, :1], X.shape)
    assert_same(pentacl.tril(broadcast), np.tril(broadcast))
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert_same(pentacl.tril(mapped), np.tril(X))
    with pytest.raises(pentacl.InvalidError, match="read-only"):
        pentacl.tril(X, out=mapped)


def test_empty_arrays_and_lists() -> None:
    for empty in (X[:0], X[:, :, :0], X[::-1, :0], np.empty((0, 0), np.float32)):
        assert_same(pentacl.tril(empty), empty)
        assert_same(pentacl.tril(pentacl.asarray(empty)), empty)
        assert_same(pentacl.tril(empty, out=empty.copy()), empty)
    assert pentacl.tril([[1, 2], [3, 4]]).tolist() == [[1, 0], [3, 4]]
    assert pentacl.pad([1, 2], (1, 0)).tolist() == [0, 1, 2]
    assert pentacl.cat([[1], [2, 3]]).tolist() == [1, 2, 3]


def test_a_channels_last_input_gives_such_a_result() -> None:
    x = LAYOUTS["channels last"](X)
    assert pentacl.upsample_nearest2d(x, (6, 10)).strides == x.strides


@pytest.mark.parametrize("part", [np.s_[:, 2:6], np.s_[:, :, 1:5, 2:9]], ids=["slice", "crop"])
def test_a_view_of_a_channels_last_input_gives_such_a_result(part: tuple[slice, ...]) -> None:
    got = pentacl.group_norm(LAYOUTS["channels last"](X)[part], 2)
    assert got.transpose(0, 2, 3, 1).flags.c_contiguous
    assert_close(got, pentacl.group_norm(X[part].copy(), 2))


@pytest.mark.parametrize("dtype", ["bool", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f8"])
def test_movers_take_any_type(dtype: DTypeLike) -> None:
    x = np.abs(X * 9).astype(dtype)
    assert_same(pentacl.tril(x), np.tril(x))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_types(dtype: DTypeLike) -> None:
    x = X.astype(dtype)
    assert_same(pentacl.copy(X, dtype), x)
    got = pentacl.group_norm(x[..., ::-1], 2)
    assert got.dtype == dtype
    assert_close(got, pentacl.group_norm(x[..., ::-1].astype(np.float32), 2))
