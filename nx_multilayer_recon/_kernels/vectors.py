"""Arithmetic on short vectors, eight numbers at a time.

A loop over K communities is too short for the compiler to vectorise well, and compiling once for
each K would make a sweep slow. So rows are padded with zeros to a multiple of `LANES`, and these
operations are written directly as LLVM vector code, which LLVM maps to any processor.
An array of another type, layout or rank is refused when the caller is compiled.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic

from .layout import LANES

_BLOCK = ir.VectorType(ir.DoubleType(), LANES)
_ZEROS = ir.Constant(_BLOCK, [0.0] * LANES)
_FUSED = ["contract"]
NEGLIGIBLE = 1e-80  # smaller parameters become 0, so that no product of three is denormal


def _require(*arrays: Any, ndim: int = 1, writable: bool = False) -> None:
    for array in arrays:
        is_right = isinstance(array, types.Array) and (array.mutable or not writable)
        if not is_right or (array.dtype, array.ndim, array.layout) != (types.float64, ndim, "C"):
            kind = f"{'writable, ' * writable}contiguous {ndim}-D array of float64"
            raise TypingError(f"expected a {kind}, not {array}")


def _lanes(indices: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(indices))


class _Emitter:
    """Writes the LLVM instructions that the operations below share."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def length(self, array: Any, axis: int = 0) -> Any:
        return self.builder.extract_value(array.shape, axis)

    @contextmanager
    def blocks(self, vector: Any) -> Iterator[Any]:
        """Loop over the offsets of a vector's blocks. There is always at least one."""
        builder, length = self.builder, self.length(vector)
        entry, body, done = builder.block, *(builder.append_basic_block() for _ in range(2))
        builder.branch(body)
        builder.position_at_end(body)
        offset = builder.phi(length.type)
        offset.add_incoming(length.type(0), entry)
        yield offset
        following = builder.add(offset, length.type(LANES))
        offset.add_incoming(following, builder.block)
        builder.cbranch(builder.icmp_signed("<", following, length), body, done)
        builder.position_at_end(done)

    def _address(self, array: Any, offset: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [offset]), _BLOCK.as_pointer())

    def load(self, array: Any, offset: Any) -> Any:
        return self.builder.load(self._address(array, offset), align=8)

    def store(self, array: Any, offset: Any, block: Any) -> None:
        self.builder.store(block, self._address(array, offset), align=8)

    def repeat(self, number: Any) -> Any:
        block = self.builder.insert_element(_ZEROS, number, ir.IntType(32)(0))
        return self.builder.shuffle_vector(block, _ZEROS, _lanes([0] * LANES))

    def multiply_add(self, x: Any, y: Any, z: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(x, y, flags=_FUSED), z, flags=_FUSED)

    def where_above(self, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", x, y), then, otherwise)

    def total(self, block: Any) -> Any:
        for half in (4, 2, 1):
            folded = _lanes((lane + half) % LANES for lane in range(LANES))
            block = self.builder.fadd(block, self.builder.shuffle_vector(block, _ZEROS, folded))
        return self.builder.extract_element(block, ir.IntType(32)(0))


@intrinsic
def dot(typing_context: Any, x: Any, y: Any) -> Any:
    """Return ``x @ y``."""
    _require(x, y)

    def generate(*call: Any) -> Any:
        emit = _Emitter(*call)
        x, y = emit.arguments
        sums = cgutils.alloca_once_value(emit.builder, _ZEROS)
        with emit.blocks(x) as at:
            so_far = emit.builder.load(sums)
            emit.builder.store(emit.multiply_add(emit.load(x, at), emit.load(y, at), so_far), sums)
        return emit.total(emit.builder.load(sums))

    return types.float64(x, y), generate


@intrinsic
def add_scaled(typing_context: Any, out: Any, scale: Any, x: Any) -> Any:
    """Set ``out += scale * x``."""
    _require(out, writable=True)
    _require(x)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        out, scale, x = emit.arguments
        scale = emit.repeat(scale)
        with emit.blocks(out) as at:
            emit.store(out, at, emit.multiply_add(scale, emit.load(x, at), emit.load(out, at)))

    return types.void(out, types.float64, x), generate


@intrinsic
def add_product(typing_context: Any, out: Any, x: Any, matrix: Any) -> Any:
    """Set ``out += x @ matrix``, for a matrix of K padded rows."""
    _require(out, writable=True)
    _require(x)
    _require(matrix, ndim=2)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        builder, (out, x, matrix) = emit.builder, emit.arguments
        sums = cgutils.alloca_once(builder, _BLOCK)
        with emit.blocks(out) as at:
            builder.store(emit.load(out, at), sums)
            with cgutils.for_range(builder, emit.length(matrix)) as row:
                x_k = emit.repeat(builder.load(builder.gep(x.data, [row.index])))
                block = emit.load(matrix, builder.add(builder.mul(row.index, emit.length(out)), at))
                builder.store(emit.multiply_add(x_k, block, builder.load(sums)), sums)
            emit.store(out, at, builder.load(sums))

    return types.void(out, x, matrix), generate


@intrinsic
def add_outer(typing_context: Any, out: Any, x: Any, y: Any) -> Any:
    """Set ``out += x y'``, for a matrix of K padded rows."""
    _require(out, ndim=2, writable=True)
    _require(x, y)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        builder, (out, x, y) = emit.builder, emit.arguments
        with emit.blocks(y) as at:
            block = emit.load(y, at)
            with cgutils.for_range(builder, emit.length(out)) as row:
                x_k = emit.repeat(builder.load(builder.gep(x.data, [row.index])))
                where = builder.add(builder.mul(row.index, emit.length(y)), at)
                emit.store(out, where, emit.multiply_add(x_k, block, emit.load(out, where)))

    return types.void(out, x, y), generate


def _elementwise(compute: Callable[..., Any], out: Any, *inputs: Any) -> Any:
    """Make the operation ``out = compute(emitter, *inputs)``, block by block."""
    _require(out, writable=True)
    _require(*inputs)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        out, *inputs = emit.arguments
        with emit.blocks(out) as at:
            emit.store(out, at, compute(emit, *(emit.load(x, at) for x in inputs)))

    return types.void(out, *inputs), generate


@intrinsic
def clear(typing_context: Any, out: Any) -> Any:
    """Set ``out[:] = 0``."""
    return _elementwise(lambda emit: _ZEROS, out)


@intrinsic
def assign(typing_context: Any, out: Any, x: Any) -> Any:
    """Set ``out[:] = x``."""
    return _elementwise(lambda emit, x: x, out, x)


@intrinsic
def subtract(typing_context: Any, out: Any, x: Any, y: Any) -> Any:
    """Set ``out[:] = x - y``."""
    return _elementwise(lambda emit, x, y: emit.builder.fsub(x, y), out, x, y)


@intrinsic
def maximum(typing_context: Any, out: Any, x: Any, y: Any) -> Any:
    """Set ``out[:] = np.maximum(x, y)``."""
    return _elementwise(lambda emit, x, y: emit.where_above(x, y, x, y), out, x, y)


@intrinsic
def times_ratio(typing_context: Any, out: Any, x: Any, above: Any, below: Any) -> Any:
    """Set ``out[:] = x * above / below``, or 0 where `below` is 0 or the result is negligible."""

    def compute(emit: _Emitter, x: Any, above: Any, below: Any) -> Any:
        value = emit.builder.fdiv(emit.builder.fmul(x, above), below)
        value = emit.where_above(below, _ZEROS, value, _ZEROS)
        return emit.where_above(value, ir.Constant(_BLOCK, [NEGLIGIBLE] * LANES), value, _ZEROS)

    return _elementwise(compute, out, x, above, below)


@intrinsic
def prefetch(typing_context: Any, x: Any) -> Any:
    """Start to load a vector into the cache."""
    _require(x)

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        hint = cgutils.get_or_insert_function(emit.builder.module, kind, "llvm.prefetch.p0")
        (x,) = emit.arguments
        with emit.blocks(x) as at:
            address = emit.builder.bitcast(emit.builder.gep(x.data, [at]), cgutils.voidptr_t)
            emit.builder.call(hint, [address, int32(0), int32(3), int32(1)])

    return types.void(x), generate
