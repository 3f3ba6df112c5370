"""Vector operations and raw pointers for kernels, as Numba intrinsics.

They emit generic LLVM vectors, which each processor gets in its own instructions. Numba's loop
vectorizer is no substitute: it knows neither saturating sums nor loops of a dozen steps.
Nothing here checks a bound, and nothing here can be called from Python.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WORDS = 32
"""Unsigned 16-bit lanes in a vector, which fill a cache line."""
REALS = 16
"""Float64 lanes in a vector."""
FLOATS = 32
"""Float32 lanes in a vector."""

_INDEX = ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.vector = ir.VectorType(element, count)
        super().__init__(f"Lanes({count} x {element})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_WORDS = _Lanes(ir.IntType(16), WORDS)
_REALS = _Lanes(ir.DoubleType(), REALS)
_HALF_REALS = _Lanes(ir.DoubleType(), REALS // 2)
_FLOATS = _Lanes(ir.FloatType(), FLOATS)
_HALF_FLOATS = _Lanes(ir.FloatType(), FLOATS // 2)


def _call(builder: Any, name: str, result: Any, vector: Any, *arguments: Any) -> Any:
    """Call the LLVM intrinsic `name`, in which {} stands for the type `vector`."""
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(lanes))(lanes))


def _splat(builder: Any, value: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INDEX(0))
    return _pick(builder, single, [0] * count)


def _element(context: Any, builder: Any, kind: Any, source: Any, index: Any) -> Any:
    """Return the address of one element of a contiguous array or of a pointer."""
    if isinstance(kind, types.Array):
        source = context.make_array(kind)(context, builder, source).data
    return builder.gep(source, [index])


def _unary(build: Callable[[Any, Any], Any], result: Any = None) -> Any:
    def typed(_: Any, lanes: Any) -> Any:
        return (result or lanes)(lanes), lambda _, builder, __, values: build(builder, *values)

    return intrinsic(typed)


def _binary(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda _, builder, __, values: build(builder, *values)

    return intrinsic(typed)


def _builtin(name: str) -> Any:
    return _binary(lambda builder, a, b: _call(builder, name + ".{}", a.type, a.type, a, b))


def _pointer_to(element: Any) -> Any:
    pointer = types.CPointer(element)

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(pointer))

    return intrinsic(lambda _, address: (pointer(types.int64), build))


def _prefetch(_: Any, source: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        address = builder.bitcast(_element(context, builder, source, *values), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(source, types.int64), build


def _load_words(_: Any, source: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        address = _element(context, builder, source, *values)
        return builder.load(builder.bitcast(address, _WORDS.vector.as_pointer()), align=2)

    return _WORDS(source, types.int64), build


def _store_words(_: Any, target: Any, index: Any, words: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        address = _element(context, builder, target, *values[:2])
        builder.store(values[2], builder.bitcast(address, _WORDS.vector.as_pointer()), align=2)

    return types.void(target, types.int64, words), build


def _same_words(_: Any, value: Any) -> Any:
    return _WORDS(types.uint16), lambda _, builder, __, values: _splat(builder, values[0], WORDS)


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(ir.IntType(32), WORDS)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide([16] * WORDS)), a.type)


def _add_where_positive(builder: Any, a: Any, b: Any) -> Any:
    added = _call(builder, "uadd.sat.{}", a.type, a.type, a, b)
    return builder.select(builder.icmp_unsigned("!=", a, a.type(None)), added, a)


def _least(builder: Any, words: Any) -> Any:
    return _call(builder, "vector.reduce.umin.{}", words.type.element, words.type, words)


def _masked_load(context: Any, builder: Any, source: Any, values: Any, count: int) -> Any:
    stored = ir.VectorType(context.get_data_type(source.dtype), count)
    address = builder.bitcast(_element(context, builder, source, *values[:2]), stored.as_pointer())
    left = _splat(builder, builder.trunc(builder.sub(values[2], values[1]), _INDEX), count)
    inside = builder.icmp_signed("<", left.type(list(range(count))), left)
    arguments = address, _INDEX(1), inside, stored(None)
    return _call(builder, "masked.load.{}.p0", stored, stored, *arguments)


def _load_flags(_: Any, source: Any, index: Any, stop: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        flags = _masked_load(context, builder, source, values, WORDS)
        return builder.sext(builder.icmp_unsigned("!=", flags, flags.type(None)), _WORDS.vector)

    return _WORDS(source, types.int64, types.int64), build


def _load_reals(_: Any, source: Any, index: Any, stop: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        reals = _masked_load(context, builder, source, values, REALS)
        return reals if source.dtype == types.float64 else builder.fpext(reals, _REALS.vector)

    return _REALS(source, types.int64, types.int64), build


def _load_floats(_: Any, source: Any, index: Any, stop: Any) -> Any:
    def build(context: Any, builder: Any, __: Any, values: Any) -> Any:
        return _masked_load(context, builder, source, values, FLOATS)

    return _FLOATS(source, types.int64, types.int64), build


def _pair_roots(builder: Any, reals: Any) -> Any:
    parts = range(0, reals.type.count, 2), range(1, reals.type.count, 2)
    sums = builder.fadd(*(_pick(builder, reals, part) for part in parts))
    return _call(builder, "sqrt.{}", sums.type, sums.type, sums)


def _total(builder: Any, reals: Any) -> Any:
    while (count := reals.type.count) > 1:
        halves = range(count // 2), range(count // 2, count)
        reals = builder.fadd(*(_pick(builder, reals, half) for half in halves))
    return builder.fpext(builder.extract_element(reals, _INDEX(0)), ir.DoubleType())


# Memory.
floats_at = _pointer_to(types.float32)
bytes_at = _pointer_to(types.uint8)
prefetch: Any = intrinsic(_prefetch)

# Words. Sums and differences saturate; `high_product` is a·b ÷ 65,536, rounded down.
load_words: Any = intrinsic(_load_words)
load_flags: Any = intrinsic(_load_flags)  # as `load_reals`, with 0xFFFF for each True
store_words: Any = intrinsic(_store_words)
same_words: Any = intrinsic(_same_words)
add_words = _builtin("uadd.sat")
subtract_words = _builtin("usub.sat")
greater = _builtin("umax")
lesser = _builtin("umin")
either = _binary(lambda builder, a, b: builder.or_(a, b))
high_product = _binary(_high_product)
add_where_positive = _binary(_add_where_positive)
low_bytes_raised = _unary(lambda builder, a: builder.shl(a, a.type([8] * WORDS)))
high_bytes = _unary(lambda builder, a: builder.and_(a, a.type([0xFF00] * WORDS)))
least = _unary(_least, types.uint16)

# Reals. `load_reals(source, index, stop)` gives zeros from `stop` on, and reads nothing there.
load_reals: Any = intrinsic(_load_reals)
add = _binary(lambda builder, a, b: builder.fadd(a, b))
subtract = _binary(lambda builder, a, b: builder.fsub(a, b))
multiply = _binary(lambda builder, a, b: builder.fmul(a, b))
absolute = _unary(lambda builder, a: _call(builder, "fabs.{}", a.type, a.type, a))
zeros_like = _unary(lambda _, a: a.type(None))
pair_roots = _unary(_pair_roots, _HALF_REALS)
total = _unary(_total, types.float64)

# Floats take the same arithmetic, but for these two.
load_floats: Any = intrinsic(_load_floats)
float_pair_roots = _unary(_pair_roots, _HALF_FLOATS)
