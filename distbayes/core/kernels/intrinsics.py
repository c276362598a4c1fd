"""The few machine operations that Numba has no words for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once, for_range, get_or_insert_function, unpack_tuple
from numba.extending import intrinsic

Typed = tuple[Any, Callable[..., Any]]


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [position]), pointee.as_pointer())


@intrinsic
def load_word(typing: Any, data: Any, position: Any) -> Typed:
    """The eight bytes at `data[position:]`, as one unsigned integer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, data, args[0], args[1], ir.IntType(64)), align=1)

    return types.uint64(data, types.intp), generate


@intrinsic
def float_from_bits(typing: Any, bits: Any) -> Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.DoubleType())

    return types.float64(types.int64), generate


@intrinsic
def bits_of_float(typing: Any, value: Any) -> Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], ir.IntType(64))

    return types.int64(types.float64), generate


@intrinsic
def popcount(typing: Any, word: Any) -> Typed:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), generate


@intrinsic
def equal_bits(typing: Any, data: Any, position: Any, value: Any) -> Typed:
    """One bit for each of the 64 integers at `data[position:]`, set where it equals `value`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, index = ir.VectorType(ir.IntType(data.dtype.bitwidth), 64), ir.IntType(32)
        loaded = builder.load(_address(context, builder, data, args[0], args[1], vector), align=1)
        single = builder.insert_element(vector(ir.Undefined), args[2], index(0))
        repeated = builder.shuffle_vector(single, single, ir.VectorType(index, 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", loaded, repeated), ir.IntType(64))

    return types.uint64(data, types.intp, data.dtype), generate


@intrinsic
def stack_words(typing: Any, n: Any) -> Typed | None:
    """A pointer to a constant number of 64-bit integers, which last until the kernel returns."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return alloca_once(builder, ir.IntType(64), n.literal_value)

    return (types.CPointer(types.int64)(n), generate) if isinstance(n, types.IntegerLiteral) else None


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Typed:
    """Start to fetch the element at a flat `position`, so that it is in cache when it is needed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, flag = _address(context, builder, array, args[0], args[1], ir.IntType(8)), ir.IntType(32)
        type_ = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = get_or_insert_function(builder.module, type_, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, types.intp), generate


def _vector_add(width: int) -> Any:
    vector = ir.VectorType(ir.DoubleType(), width)

    @intrinsic
    def add(typing: Any, out: Any, i: Any, values: Any, j: Any) -> Typed:
        """`out[i:i + width] += values[j:j + width]`"""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            target = _address(context, builder, out, args[0], args[1], vector)
            term = builder.load(_address(context, builder, values, args[2], args[3], vector), align=8)
            builder.store(builder.fadd(builder.load(target, align=8), term), target, align=8)

        return types.void(out, types.intp, values, types.intp), generate

    return add


def _vector_add_product(width: int) -> Any:
    vector = ir.VectorType(ir.DoubleType(), width)

    @intrinsic
    def add_product(typing: Any, out: Any, i: Any, left: Any, j: Any, right: Any, k: Any) -> Typed:
        """`out[i:i + width] += left[j:j + width] * right[k:k + width]`"""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            target = _address(context, builder, out, args[0], args[1], vector)
            term = builder.fmul(
                builder.load(_address(context, builder, left, args[2], args[3], vector), align=8),
                builder.load(_address(context, builder, right, args[4], args[5], vector), align=8),
            )
            builder.store(builder.fadd(builder.load(target, align=8), term), target, align=8)

        return types.void(out, types.intp, left, types.intp, right, types.intp), generate

    return add_product


def _row_fold(operation: str) -> Any:
    @intrinsic
    def fold(typing: Any, out: Any, lanes: Any, values: Any, rows: Any, columns: Any) -> Typed:
        """Combine vector `r` of `out` with the one at `values[rows[r] + column[r]]`, for each of a tuple of columns.

        A vector is of 2, 4 or 8 `lanes`, and there is one for each of `rows`. The positions are unsigned.
        """

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            def position(array_type: Any, array: Any, r: Any) -> Any:
                narrow = ir.IntType(array_type.dtype.bitwidth)
                return builder.zext(builder.load(_address(context, builder, array_type, array, r, narrow)), r.type)

            n_rows, given_lanes = context.make_array(rows)(context, builder, args[3]).nitems, args[1]
            for width in (2, 4, 8):
                vector = ir.VectorType(ir.DoubleType(), width)
                is_chosen = builder.icmp_signed("==", given_lanes, given_lanes.type(width))
                with builder.if_then(is_chosen), for_range(builder, n_rows) as loop:
                    r = loop.index
                    target = _address(context, builder, out, args[0], builder.mul(r, r.type(width)), vector)
                    total, row = builder.load(target, align=8), position(rows, args[3], r)
                    for column in unpack_tuple(builder, args[4]):
                        place = builder.add(row, position(columns.dtype, column, r))
                        term = builder.load(_address(context, builder, values, args[2], place, vector), align=8)
                        total = getattr(builder, operation)(total, term)
                    builder.store(total, target, align=8)

        return types.void(out, types.intp, values, rows, columns), generate

    return fold


add_looked_up, multiply_looked_up = _row_fold("fadd"), _row_fold("fmul")
add_2, add_4, add_8 = map(_vector_add, (2, 4, 8))
add_product_2, add_product_4, add_product_8 = map(_vector_add_product, (2, 4, 8))
