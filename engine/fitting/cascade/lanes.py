"""Sixteen float32 values that numba kernels compute on at once.

The kernels treat sixteen landmarks side by side. numba leaves such short loops scalar, so this
module hands LLVM the vectors directly, and LLVM maps them onto whatever SIMD the CPU has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_PIXEL_PAIRS = ir.VectorType(ir.IntType(16), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _spread(builder: Any, scalar: Any, vector_type: Any) -> Any:
    first = builder.insert_element(vector_type(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS([0] * WIDTH))


def _as_lanes(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    return _spread(builder, context.cast(builder, value, numba_type, types.float32), _FLOATS)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _vector_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH)
    address = _address(context, builder, signature.args[0], args[0], args[1])
    return builder.bitcast(address, vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The sixteen values from flat position `index` of a contiguous float32 or int8 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_vector_address(context, builder, signature, args), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, _FLOATS)

    return _LANES(array, types.intp), generate


@intrinsic
def broadcast(_: Any, array: Any, index: Any) -> Any:
    """The value at flat position `index` of a contiguous float32 array, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, array, *args)), _FLOATS)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write to flat position `index` of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _vector_address(context, builder, signature, args), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, _LANES), generate


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            a, b = (_as_lanes(context, builder, *pair) for pair in zip(args, signature.args))  # noqa: B905
            return instruction(builder, a, b)

        return _LANES(left, right), generate

    return apply


def _define_operator(symbols: tuple[Any, ...], instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["fast"]))
    for symbol in symbols:
        overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub,), "fsub")
_define_operator((operator.mul,), "fmul")
_define_operator((operator.truediv,), "fdiv")

# A NaN on the left gives the value on the right, so clamping also makes any position safe to read.
larger = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), lambda context, builder, _, args: _as_lanes(
        context, builder, args[0], number
    )


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        name = f"llvm.sqrt.v{WIDTH}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return _LANES(_LANES), generate


@intrinsic
def interpolate(_: Any, pixels: Any, start: Any, width: Any, x: Any, y: Any) -> Any:
    """Bilinear samples of the uint8 image that begins at `pixels[start]`.

    Nothing is checked: `x` must lie in [0, width - 1) and `y` in [0, height - 1).
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, first, row_length, xs, ys = args
        columns, rows = builder.fptosi(xs, _INTEGERS), builder.fptosi(ys, _INTEGERS)
        stride = _spread(builder, builder.trunc(row_length, ir.IntType(32)), _INTEGERS)
        offsets = builder.add(builder.mul(rows, stride), columns)

        def blend(a: Any, b: Any, position: Any, whole: Any) -> Any:
            share = builder.fsub(position, builder.sitofp(whole, _FLOATS))
            step = builder.fmul(builder.fsub(b, a), share, flags=["fast"])
            return builder.fadd(a, step, flags=["fast"])

        def along_row(row_start: Any) -> Any:
            origin = _address(context, builder, pixels, array, row_start)
            pairs = _PIXEL_PAIRS(ir.Undefined)
            for lane in map(ir.IntType(32), range(WIDTH)):
                offset = builder.zext(builder.extract_element(offsets, lane), ir.IntType(64))
                pair = builder.bitcast(builder.gep(origin, [offset]), ir.IntType(16).as_pointer())
                pairs = builder.insert_element(pairs, builder.load(pair, align=1), lane)
            both = builder.zext(pairs, _INTEGERS)
            left = builder.sitofp(builder.and_(both, _INTEGERS([255] * WIDTH)), _FLOATS)
            right = builder.sitofp(builder.lshr(both, _INTEGERS([8] * WIDTH)), _FLOATS)
            return blend(left, right, xs, columns)

        return blend(along_row(first), along_row(builder.add(first, row_length)), ys, rows)

    return _LANES(pixels, types.intp, types.intp, _LANES, _LANES), generate
