"""Turns a function of tensors into graphs, one for each set of shapes."""

import functools
import types
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, overload

import numpy as np

from . import _descs, _device, _host, _pyopencl
from ._array import Array
from ._device import DeviceLike
from ._graph import Graph, Layout, Precision, Value
from ._native import Desc
from ._table import holds_array

KEPT_GRAPHS = 16

P = ParamSpec("P")
R = TypeVar("R")


class _Trace(NamedTuple):
    graph: Graph
    pack: Callable[[list[Any]], Any]
    """Gives the results in the form that the function does."""


def _input_desc(argument: Any) -> Desc | None:
    """None for what is no tensor. Other layouts than the two dense ones are not worth a graph."""
    if isinstance(argument, Array):
        desc: Desc | None = argument._desc
    elif _pyopencl.is_array(argument):
        desc = _descs.describe_bytes(argument.dtype, argument.shape, argument.strides, 0)
    elif hasattr(argument, "__array__") and not isinstance(argument, np.generic | type):
        argument = np.asarray(argument)
        desc = _host.describe(argument)
    else:
        return None
    return _descs.dense_like(
        desc or _descs.dense(_descs.from_numpy(argument.dtype), argument.shape)
    )


def _packer(result: Any) -> tuple[list[Any], Callable[[list[Any]], Any]]:
    if isinstance(result, dict):
        names = list(result)
        return list(result.values()), lambda results: dict(zip(names, results, strict=True))
    if isinstance(result, tuple | list):
        kind = type(result)
        return list(result), getattr(kind, "_make", kind)  # which a named tuple has
    return [result], lambda results: results[0]


class Compiled(Generic[P, R]):
    """What `pentacl.compile` gives."""

    def __init__(self, function: Callable[P, R], device: DeviceLike, **options: Any) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._device, self._options = function, device, options
        self._traced = functools.lru_cache(KEPT_GRAPHS, typed=True)(self._trace)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if Value in map(type, (*args, *kwargs.values())):
            return self._function(*args, **kwargs)  # as a part of the caller's graph
        trace, inputs = self._find(args, kwargs)
        result: R = trace.pack(trace.graph._run(inputs))
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def graph(self, *args: P.args, **kwargs: P.kwargs) -> Graph:
        """The graph that a call with these arguments runs."""
        return self._find(args, kwargs)[0].graph

    def _find(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Trace, list[Any]]:
        arguments = (*args, *kwargs.values())
        key = [_input_desc(argument) or argument for argument in arguments]
        inputs = [x for x, entry in zip(arguments, key, strict=True) if isinstance(entry, Desc)]
        try:
            hash(tuple(key))
        except TypeError as error:
            raise TypeError(f"an argument must be an array or be hashable: {error}") from None
        return self._traced(self._place(inputs), tuple(kwargs), *key), inputs

    def _place(self, inputs: list[Any]) -> Any:
        """The device, or pyopencl's queue."""
        if self._device is None:
            for each in inputs:
                if isinstance(each, Array):
                    return each.device
                if _pyopencl.is_array(each) and each.queue is not None:
                    return each.queue
        return _device.device(self._device)

    def _trace(self, place: Any, names: tuple[str, ...], *key: Any) -> _Trace:
        if holds_array(key):
            raise TypeError("an argument must be an array or hold none: pass each array by itself")
        graph = Graph(place, **self._options)
        values = [graph._input(entry) if isinstance(entry, Desc) else entry for entry in key]
        positional = len(values) - len(names)
        function: Callable[..., Any] = self._function
        result = function(
            *values[:positional], **dict(zip(names, values[positional:], strict=True))
        )
        outputs, pack = _packer(result)
        for output in outputs:
            if not hasattr(output, "shape"):
                raise TypeError(
                    f"a result is a {type(output).__name__}; a compiled function must give a "
                    "tensor, or a tuple, list or dict of tensors"
                )
        graph.output(*outputs)
        return _Trace(graph, pack)


@overload
def compile(
    function: Callable[P, R],
    *,
    device: DeviceLike = None,
    precision: Precision | None = None,
    layout: Layout | None = None,
    fuse: bool = True,
) -> Compiled[P, R]: ...


@overload
def compile(
    *,
    device: DeviceLike = None,
    precision: Precision | None = None,
    layout: Layout | None = None,
    fuse: bool = True,
) -> Callable[[Callable[P, R]], Compiled[P, R]]: ...


def compile(
    function: Callable[P, R] | None = None,
    *,
    device: DeviceLike = None,
    precision: Precision | None = None,
    layout: Layout | None = None,
    fuse: bool = True,
) -> Any:
    """Runs a function of pentacl's operators as one `Graph`, which has the options' meanings.

    The function is called once for each set of shapes, types and other arguments, with a `Value`
    for each array among its arguments. Arrays that it finds elsewhere, such as weights, are copied
    into the graph then. Later calls only run the graph.
    """
    build = functools.partial(
        Compiled, device=device, precision=precision, layout=layout, fuse=fuse
    )
    return build if function is None else build(function)
