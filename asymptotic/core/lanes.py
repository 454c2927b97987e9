"""Eight numbers side by side, which a kernel adds, subtracts and multiplies as one.

The compiler vectorises a long loop by itself. On a row of a few dozen cells, its tests for overlap
and its remainder loop cost more than the arithmetic, so such kernels take eight cells at a time.
Against plain loops on one x86-64 core, that makes the two-armed passes 1.6 to 2.5 times as fast,
and the blocked recursion 1.5 times by its convolutions and 1.9 times by its leaves.

Called from Python, lanes are an array, and the plain functions below say what each operation means.
In a kernel they are an LLVM vector, which every processor runs on the registers that it has, and no
index is checked. The tests therefore also run those kernels with NUMBA_DISABLE_JIT=1, where every
index is checked.
"""

import inspect
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from asymptotic.core.types import Ints

WIDTH = 8
Lanes = NDArray[Any]


def load(cells: NDArray[Any], at: int, count: int) -> Lanes:
    """The cells from `at` on. If `count` is below the width, the other lanes are 0."""
    values = np.zeros(WIDTH)
    values[:count] = cells[_indices(at, count)]
    return values


def store(cells: NDArray[Any], at: int, count: int, values: Lanes) -> None:
    """Write at most `count` lanes to the cells from `at` on."""
    cells[_indices(at, count)] = values[:count]


def _indices(at: int, count: int) -> Ints:
    if at < 0:
        raise IndexError("lanes do not wrap around")
    return np.arange(at, at + min(count, WIDTH))


def full(value: float) -> Lanes:
    return np.full(WIDTH, value)


def first(values: Lanes) -> float:
    return float(values[0])


def slide(values: Lanes, following: Lanes) -> Lanes:
    """Each lane takes the value of the next, and the last one takes the first that follows."""
    return np.r_[values[1:], following[0]]


def prepend(value: float, values: Lanes) -> Lanes:
    """Each lane passes its value to the next, and the last one's is lost."""
    return np.r_[value, values[:-1]]


def minimum(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a < b, a, b)


def less(a: Lanes, b: Lanes) -> Lanes:
    """1 where a < b, and 0 elsewhere."""
    return np.where(a < b, 1.0, 0.0)


# The rest of this file tells numba what each of those means in a kernel.


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _vector(ir.DoubleType()))


_LANES, _FLOAT, _INT = _LanesType(), types.float64, types.int64
_I32, _BYTE_ALIGNED = ir.IntType(32), ir.IntType(32)(1)


def _vector(element: Any) -> Any:
    return ir.VectorType(element, WIDTH)


def _define(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    """Compile a call with this signature to what `emit(builder, *arguments)` writes."""

    def typer(*given: Any) -> Any:
        """Numbers and arrays convert as usual, but nothing converts to or from lanes."""
        is_lanes = [[kind == _LANES for kind in kinds] for kinds in (given, signature.args)]
        return signature if is_lanes[0] == is_lanes[1] else None

    def lower(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        plain = [
            context.make_array(kind)(context, builder, argument).data
            if isinstance(kind, types.Array)
            else argument
            for kind, argument in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *plain) or context.get_dummy_value()

    typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda context: typer)
    lower_builtin(function, *signature.args)(lower)


def _shuffled(builder: Any, values: Any, order: Iterable[int]) -> Any:
    return builder.shuffle_vector(values, values, _vector(_I32)(list(order)))


def _spread(builder: Any, value: Any) -> Any:
    """A number in every lane. Lanes stay as they are."""
    if isinstance(value.type, ir.VectorType):
        return value
    in_first_lane = builder.insert_element(_vector(value.type)(None), value, _I32(0))
    return _shuffled(builder, in_first_lane, [0] * WIDTH)


def _arithmetic(instruction: str, builder: Any, a: Any, b: Any) -> Any:
    operation = getattr(builder, instruction)
    return operation(_spread(builder, a), _spread(builder, b), flags=("contract",))


def _first_lanes(builder: Any, count: Any) -> Any:
    places = _vector(count.type)(list(range(WIDTH)))
    return builder.icmp_signed("<", places, _spread(builder, count))


def _masked(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call LLVM's masked load or store, which touches no memory outside its mask."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _load(cell: Any, suffix: str, builder: Any, data: Any, at: Any, count: Any) -> Any:
    vector = _vector(cell)
    address = builder.bitcast(builder.gep(data, [at]), vector.as_pointer())
    values = cgutils.alloca_once(builder, vector)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(WIDTH))) as (whole, part):
        with whole:  # some processors are slow with masks
            builder.store(builder.load(address, align=1), values)
        with part:
            arguments = address, _BYTE_ALIGNED, _first_lanes(builder, count), vector(None)
            loaded = _masked(builder, f"llvm.masked.load.{suffix}", vector, *arguments)
            builder.store(loaded, values)
    widen = builder.sitofp if isinstance(cell, ir.IntType) else builder.fpext
    return widen(builder.load(values), _vector(ir.DoubleType()))


def _store(
    cell: Any, suffix: str, builder: Any, data: Any, at: Any, count: Any, values: Any
) -> None:
    vector = _vector(cell)
    address = builder.bitcast(builder.gep(data, [at]), vector.as_pointer())
    values = (builder.fptosi if isinstance(cell, ir.IntType) else builder.fptrunc)(values, vector)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(WIDTH))) as (whole, part):
        with whole:
            builder.store(values, address, align=1)
        with part:
            arguments = values, address, _BYTE_ALIGNED, _first_lanes(builder, count)
            _masked(builder, f"llvm.masked.store.{suffix}", ir.VoidType(), *arguments)


def _prepend(builder: Any, value: Any, values: Any) -> Any:
    moved = _shuffled(builder, values, [0, *range(WIDTH - 1)])
    return builder.insert_element(moved, value, _I32(0))


def _slide(builder: Any, values: Any, following: Any) -> Any:
    return builder.shuffle_vector(values, following, _vector(_I32)(list(range(1, WIDTH + 1))))


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered("<", a, b), a.type)


def _define_all() -> None:
    _define(full, _LANES(_FLOAT), _spread)
    _define(first, _FLOAT(_LANES), lambda builder, values: builder.extract_element(values, _I32(0)))
    _define(slide, _LANES(_LANES, _LANES), _slide)
    _define(prepend, _LANES(_FLOAT, _LANES), _prepend)
    _define(minimum, _LANES(_LANES, _LANES), _minimum)
    _define(less, _LANES(_LANES, _LANES), _less)
    for operations, instruction in (
        ((operator.add, operator.iadd), "fadd"),
        ((operator.sub,), "fsub"),
        ((operator.mul,), "fmul"),
    ):
        for operation in operations:
            for pair in ((_LANES, _LANES), (_FLOAT, _LANES), (_LANES, _FLOAT)):
                _define(operation, _LANES(*pair), partial(_arithmetic, instruction))
    for dtype, cell, name in (
        (types.float64, ir.DoubleType(), "f64"),
        (types.float32, ir.FloatType(), "f32"),
        (types.int8, ir.IntType(8), "i8"),
    ):
        row, suffix = dtype[::1], f"v{WIDTH}{name}.p0"
        _define(load, _LANES(row.copy(readonly=True), _INT, _INT), partial(_load, cell, suffix))
        _define(store, types.void(row, _INT, _INT, _LANES), partial(_store, cell, suffix))


_define_all()
