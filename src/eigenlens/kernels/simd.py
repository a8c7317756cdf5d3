"""Short vectors as Numba values, which LLVM maps to whatever registers the CPU has.

`load` and `store` index a C-contiguous array as if it were flat, without bounds checks.
Arithmetic and comparisons work lane by lane, and a scalar on the right is spread over the lanes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Vector({element}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    empty = context.get_value_type(vector)(None)
    value = context.cast(builder, value, given, vector.element)
    first = builder.insert_element(empty, value, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT32, vector.lanes)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Vector) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector), align=4)

    return vector(array, index, lanes), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, vector)
        builder.store(arguments[2], address, align=4)
        return context.get_dummy_value()

    return (types.void(array, index, vector), generate) if vector.element == array.dtype else None


@intrinsic(prefer_literal=True)
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    vector = Vector(types.unliteral(value), lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], value, vector)

    return vector(value, lanes), generate


def _conversion(element: Any, instruction: str) -> Any:
    @intrinsic
    def convert(typing: Any, vector: Any) -> Any:
        result = Vector(element, vector.lanes)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if vector == result:
                return arguments[0]
            return getattr(builder, instruction)(arguments[0], context.get_value_type(result))

        return result(vector), generate

    return convert


widen = _conversion(types.float64, "fpext")
narrow = _conversion(types.float32, "fptrunc")


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        otherwise = _spread(context, builder, arguments[2], other, chosen)
        return builder.select(arguments[0], arguments[1], otherwise)

    return chosen(mask, chosen, other), generate


@intrinsic
def power_of_two(typing: Any, vector: Any) -> Any:
    """2**n, from floats that hold n plus the exponent bias in their lowest bits."""
    width = vector.element.bitwidth
    integers = ir.VectorType(ir.IntType(width), vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mantissa_bits = integers([{32: 23, 64: 52}[width]] * vector.lanes)
        shifted = builder.shl(builder.bitcast(arguments[0], integers), mantissa_bits)
        return builder.bitcast(shifted, arguments[0].type)

    return vector(vector), generate


def _lane_by_lane(symbol: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    @type_callable(symbol)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            if not isinstance(left, Vector):
                return None
            if right != left and not isinstance(right, types.Number):
                return None
            return Vector(types.boolean, left.lanes) if compares else left

        return typer

    @lower_builtin(symbol, Vector, Vector)
    @lower_builtin(symbol, Vector, types.Number)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = _spread(context, builder, arguments[1], signature.args[1], signature.args[0])
        return emit(builder, arguments[0], right)


def _arithmetic(name: str) -> Callable[..., Any]:
    # "contract" lets a product and a sum fuse, and nothing else be reordered.
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=("contract",))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def smaller(left: Any, right: Any) -> Any:
    """The lane-wise minimum."""
    return min(left, right)


def larger(left: Any, right: Any) -> Any:
    """The lane-wise maximum."""
    return max(left, right)


for _symbol, _name in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
    (operator.truediv, "fdiv"),
):
    _lane_by_lane(_symbol, _arithmetic(_name))
for _symbol, _name in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">")):
    _lane_by_lane(_symbol, _comparison(_name), compares=True)
_lane_by_lane(smaller, _extreme("<"))
_lane_by_lane(larger, _extreme(">"))
