"""A vector type that numba keeps in registers, with one lane for each sub-lattice.

The type carries the cuts of the lattice, so a kernel takes its lane count, its dimension and
its shuffles from the types of its arguments. LLVM splits the vectors to fit the CPU.
Arithmetic is IEEE with no reordering, so that results do not depend on the vector width.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)

from llr_mpi.models.tiling import CACHE_LINE, row_width

I32 = ir.IntType(32)
ELEMENTS = {types.float32: ir.FloatType(), types.uint32: I32, types.boolean: ir.IntType(1)}


class CutsType(types.Dummy):
    def __init__(self, cuts: tuple[int, ...]) -> None:
        self.cuts = cuts
        super().__init__(f"Cuts{cuts}")


class Vector(types.Type):
    def __init__(self, scalar: Any, cuts: tuple[int, ...]) -> None:
        self.scalar, self.cuts, self.lanes = scalar, cuts, math.prod(cuts)
        super().__init__(f"Vector({scalar}, {cuts})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(ELEMENTS[self.scalar], self.lanes)

    def of(self, scalar: Any) -> Vector:
        return Vector(scalar, self.cuts)


class Cuts:
    """A kernel argument with no value, whose type says how the lattice is cut into lanes."""

    def __init__(self, cuts: tuple[int, ...]) -> None:
        self._numba_type_ = CutsType(cuts)
        self.name = "x".join(map(str, cuts))


@functools.cache  # making a numba type takes as long as a short round
class Constant(Cuts):
    """A whole number that is compiled into the kernel, where `constant` reads it."""

    def __init__(self, number: int) -> None:
        super().__init__((number,))


register_model(CutsType)(models.OpaqueModel)
unbox(CutsType)(lambda _type, _object, c: NativeValue(c.context.get_dummy_value()))


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _shuffle(builder: Any, v: Any, order: Any) -> Any:
    indices = [int(lane) for lane in order]
    return builder.shuffle_vector(v, v.type(None), ir.VectorType(I32, len(indices))(indices))


def _pad(builder: Any, v: Any) -> Any:
    """Fill a vector up with zeros, to the width of a row."""
    count = v.type.count
    return _shuffle(builder, v, np.minimum(np.arange(row_width(count)), count))


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    if isinstance(source, Vector):
        return value
    value = context.cast(builder, value, source, vector.scalar)
    first = builder.insert_element(vector.llvm(None), value, I32(0))
    return _shuffle(builder, first, [0] * vector.lanes)


def _broadcast_all(context: Any, builder: Any, values: Any, sources: Any) -> list[Any]:
    vector = _first_vector(*sources)
    return [_broadcast(context, builder, *p, vector) for p in zip(values, sources, strict=True)]


def _first_vector(*operands: Any) -> Any:
    return next((operand for operand in operands if isinstance(operand, Vector)), None)


def _define(op: Any, emit: dict[Any, Callable[..., Any]], result: Any = None) -> None:
    """Give vectors a binary operator; a scalar operand stands for the same value in each lane."""

    @type_callable(op)
    def _(_context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            vector = _first_vector(a, b)
            return vector and vector.of(result or vector.scalar)

        return typer

    @lower_builtin(op, Vector, Vector)
    @lower_builtin(op, Vector, types.Number)
    @lower_builtin(op, types.Number, Vector)
    def _(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _broadcast_all(context, builder, args, signature.args)
        return emit[_first_vector(*signature.args).scalar](builder, *operands)


_B, _FLOAT, _WORD = ir.IRBuilder, types.float32, types.uint32
_define(operator.add, {_FLOAT: _B.fadd, _WORD: _B.add})
_define(operator.sub, {_FLOAT: _B.fsub})
_define(operator.mul, {_FLOAT: _B.fmul})
_define(operator.truediv, {_FLOAT: _B.fdiv})
_define(operator.lt, {_FLOAT: lambda b, x, y: b.fcmp_ordered("<", x, y)}, types.boolean)
_define(operator.eq, {_FLOAT: lambda b, x, y: b.fcmp_ordered("==", x, y)}, types.boolean)
_define(operator.and_, {_WORD: _B.and_, types.boolean: _B.and_})
_define(operator.or_, {_WORD: _B.or_})
_define(operator.xor, {_WORD: _B.xor})
_define(operator.lshift, {_WORD: _B.shl})
_define(operator.rshift, {_WORD: _B.lshr})


@intrinsic
def negative(_: Any, v: Any) -> Any:
    """−v, which folds into a neighbouring `fma` at no cost."""
    return v(v), lambda _context, builder, _signature, args: builder.fneg(args[0])


def _call(builder: Any, name: str, vector: Vector, operands: Any) -> Any:
    shape = ir.FunctionType(vector.llvm, [vector.llvm] * len(operands))
    full_name = f"llvm.{name}.v{vector.lanes}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), operands)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once on every CPU that has the instruction."""
    vector = _first_vector(a, b, c)

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _broadcast_all(context, builder, args, signature.args)
        return _call(builder, "fmuladd", vector, operands)

    return vector(a, b, c), codegen


@intrinsic
def sqrt(_: Any, v: Any) -> Any:
    return v(v), lambda _context, builder, _signature, args: _call(builder, "sqrt", v, args)


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(mask.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), codegen


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """a in the lanes where the mask is set, and b in the others."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choices = _broadcast_all(context, builder, args[1:], signature.args[1:])
        return builder.select(args[0], *choices)

    return _first_vector(a, b)(mask, a, b), codegen


@intrinsic
def zeros(_: Any, cuts: Any) -> Any:
    vector = Vector(_FLOAT, cuts.cuts)
    return vector(cuts), lambda *_: vector.llvm(None)


@intrinsic
def one_lane(_: Any, x: Any) -> Any:
    vector = Vector(_FLOAT, (1,))
    return vector(x), lambda context, builder, _sig, args: _broadcast(
        context, builder, args[0], x, vector
    )


@intrinsic
def dimensions(_: Any, cuts: Any) -> Any:
    """The number of directions, as a constant."""
    return types.intp(cuts), lambda context, *_: context.get_constant(types.intp, len(cuts.cuts))


@intrinsic
def lanes(_: Any, cuts: Any) -> Any:
    count = math.prod(cuts.cuts)
    return types.intp(cuts), lambda context, *_: context.get_constant(types.intp, count)


constant = lanes


@intrinsic
def reinterpret(_: Any, v: Any) -> Any:
    """The bits of floats as words, or of words as floats."""
    other = v.of(_WORD if v.scalar == _FLOAT else _FLOAT)
    return other(v), lambda _context, builder, _sig, args: builder.bitcast(args[0], other.llvm)


@intrinsic
def to_floats(_: Any, v: Any) -> Any:
    """Words, read as signed integers, as floats."""
    floats = v.of(_FLOAT)
    return floats(v), lambda _context, builder, _sig, args: builder.sitofp(args[0], floats.llvm)


@intrinsic
def to_words(_: Any, v: Any) -> Any:
    """The whole parts of floats."""
    words = v.of(_WORD)
    return words(v), lambda _context, builder, _sig, args: builder.fptosi(args[0], words.llvm)


@intrinsic
def total(_: Any, v: Any) -> Any:
    """The sum of the lanes, in a fixed order."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        rest = _pad(builder, args[0])
        while rest.type.count > 1:
            halves = np.arange(rest.type.count).reshape(2, -1)
            rest = builder.fadd(*(_shuffle(builder, rest, half) for half in halves))
        return builder.extract_element(rest, I32(0))

    return _FLOAT(v), codegen


@intrinsic
def across(_: Any, v: Any, mu: Any, step: Any, wraps: Any) -> Any:
    """If `wraps`, give each lane the value of its neighbour at `step` = ±1 in direction mu.

    Every shuffle is emitted; with constant mu and step, LLVM keeps the one that is meant.
    """

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        value, direction, sense, condition = args
        grid, moved = np.arange(v.lanes).reshape(v.cuts), value
        for axis in range(grid.ndim):
            ahead, behind = (
                _shuffle(builder, value, np.roll(grid, shift, axis).flat) for shift in (-1, 1)
            )
            rolled = builder.select(builder.icmp_signed(">", sense, sense.type(0)), ahead, behind)
            chosen = builder.icmp_signed("==", direction, direction.type(axis))
            moved = builder.select(chosen, rolled, moved)
        return builder.select(condition, moved, value)

    return v(v, types.intp, types.intp, types.boolean), codegen


def _row_pointer(context: Any, builder: Any, array: Any, args: Any, vector: Vector) -> Any:
    data = args[0]
    if isinstance(array, types.Array):
        data = context.make_array(array)(context, builder, data).data
    row = ir.VectorType(vector.llvm.element, row_width(vector.lanes))
    return builder.gep(builder.bitcast(data, row.as_pointer()), [args[1]])


@intrinsic(prefer_literal=True)
def scratch(_: Any, dtype: Any, size: Any) -> Any:
    """Room on the stack for a constant number of elements, until the function returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def codegen(_context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        room = cgutils.alloca_once(builder, ELEMENTS[dtype.dtype], size.literal_value)
        room.align = CACHE_LINE
        return room

    return types.CPointer(dtype.dtype)(dtype, size), codegen


@intrinsic
def fence(_: Any, room: Any) -> Any:
    """Make the compiler complete its stores to `room` here. It emits no instruction."""

    def codegen(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), [args[0].type]), "", "r,~{memory}", args, True)

    return types.void(room), codegen


@intrinsic
def load(_: Any, array: Any, row: Any, cuts: Any) -> Any:
    """One row of a C-ordered array whose last axis is the lanes."""
    vector = Vector(array.dtype, cuts.cuts)

    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        padded = builder.load(_row_pointer(context, builder, array, args, vector), align=4)
        return _shuffle(builder, padded, range(vector.lanes))

    return vector(array, types.intp, cuts), codegen


@intrinsic
def store(_: Any, array: Any, row: Any, v: Any) -> Any:
    def codegen(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        pointer = _row_pointer(context, builder, array, args, v)
        builder.store(_pad(builder, args[2]), pointer, align=4)

    return types.void(array, types.intp, v), codegen
