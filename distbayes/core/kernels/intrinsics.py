"""The few machine operations that Numba has no words for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once, alloca_once_value, for_range, get_or_insert_function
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


def _vector_fold(width: int, is_product: bool) -> Any:
    vector = ir.VectorType(ir.DoubleType(), width)

    @intrinsic
    def fold(typing: Any, out: Any, i: Any, values: Any, j: Any, offsets: Any) -> Typed:
        """Add to `out[i:i + width]`, or multiply it by, `values[j + k:j + k + width]` for each `k` in `offsets`."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            target = _address(context, builder, out, args[0], args[1], vector)
            total = alloca_once_value(builder, builder.load(target, align=8))  # which becomes a register
            listed, combine = (
                context.make_array(offsets)(context, builder, args[4]),
                builder.fmul if is_product else builder.fadd,
            )
            with for_range(builder, listed.nitems) as loop:
                offset = builder.zext(builder.load(builder.gep(listed.data, [loop.index])), ir.IntType(64))
                source = _address(context, builder, values, args[2], builder.add(args[3], offset), vector)
                builder.store(combine(builder.load(total), builder.load(source, align=8)), total)
            builder.store(builder.load(total), target, align=8)

        return types.void(out, types.intp, values, types.intp, offsets), generate

    return fold


add_all_2, add_all_4, add_all_8 = (_vector_fold(width, is_product=False) for width in (2, 4, 8))
multiply_all_2, multiply_all_4, multiply_all_8 = (_vector_fold(width, is_product=True) for width in (2, 4, 8))
add_2, add_4, add_8 = map(_vector_add, (2, 4, 8))
add_product_2, add_product_4, add_product_8 = map(_vector_add_product, (2, 4, 8))
