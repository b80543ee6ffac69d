"""Arithmetic on short vectors, whose length is a multiple of `LANES`.

A loop over K communities is too short for the compiler to vectorise well, and compiling once for
each K would make a sweep slow. So these operations are written directly as vector code.
An array of another type, layout or rank is refused when the caller is compiled.

A matrix has K padded rows. One of a single row stands for the diagonal matrix with that row.
"""

from collections.abc import Callable, Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .emitter import Emitter, require
from .layout import LOOK_AHEAD

NEGLIGIBLE = 1e-80  # smaller parameters become 0, so that no product of three is denormal
_SMALLEST_RATE = 1e-150


@intrinsic
def dot(typing_context: Any, x: Any, y: Any) -> Any:
    """Return ``x @ y``."""
    require(x, y)

    def generate(*call: Any) -> Any:
        emit = Emitter(*call)
        x, y = emit.arguments
        return emit.dot(x.data, y.data, emit.length(x))

    return types.float64(x, y), generate


@intrinsic
def add_scaled(typing_context: Any, out: Any, scale: Any, x: Any) -> Any:
    """Set ``out += scale * x``."""
    require(out, writable=True)
    require(x)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        out, scale, x = emit.arguments
        for at in emit.blocks(emit.length(out)):
            emit.add_to(out.data, emit.repeat(scale), emit.load(x.data, at), at)

    return types.void(out, types.float64, x), generate


def _by_rows(
    emit: Emitter, x: Any, matrix: Any, vector: Any, is_changed: bool
) -> Iterator[tuple[Any, Any, Any, Any]]:
    """Loop over a matrix's blocks. Yield x[k], where row k and `vector` lie, and the offset."""
    builder, n_rows, length = emit.builder, emit.length(matrix), emit.length(vector)
    with builder.if_else(builder.icmp_signed("==", n_rows, n_rows.type(1))) as (diagonal, full):
        with diagonal:
            for at in emit.blocks(length):
                yield emit.load(x.data, at), matrix.data, vector.data, at
        with full:
            for width in emit.widths(length):
                with emit.in_registers(vector.data, is_changed) as held:
                    for k in emit.counting(n_rows):
                        x_k, row = (
                            emit.repeat(emit.number(x.data, k)),
                            emit.shifted(matrix.data, k, width),
                        )
                        for at in emit.blocks(width):
                            yield x_k, row, held, at


@intrinsic
def add_product(typing_context: Any, out: Any, x: Any, matrix: Any) -> Any:
    """Set ``out += x @ matrix``."""
    require(out, writable=True)
    require(x)
    require(matrix, ndim=2)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        out, x, matrix = emit.arguments
        for x_k, row, total, at in _by_rows(emit, x, matrix, out, is_changed=True):
            emit.add_to(total, x_k, emit.load(row, at), at)

    return types.void(out, x, matrix), generate


@intrinsic
def add_outer(typing_context: Any, out: Any, x: Any, y: Any) -> Any:
    """Set ``out += x y'``."""
    require(out, ndim=2, writable=True)
    require(x, y)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        out, x, y = emit.arguments
        for x_k, row, held, at in _by_rows(emit, x, out, y, is_changed=False):
            emit.add_to(row, x_k, emit.load(held, at), at)

    return types.void(out, x, y), generate


@intrinsic
def share_counts(
    typing_context: Any,
    R_v: Any,
    R_u: Any,
    rates: Any,
    u: Any,
    V: Any,
    target: Any,
    counts: Any,
    first: Any,
    end: Any,
) -> Any:
    """For each edge e from `first` to `end`, with ``j = target[e]``, note the rate ``u @ V[j]``.

    With ``R = counts[e] / rate``, add ``R V[j]`` to `R_v`, and ``R u`` to ``R_u[j]``.
    `target` must have `LOOK_AHEAD` more entries than `counts`.
    """
    require(R_v, rates, writable=True)
    require(R_u, V, ndim=2, writable=True)
    require(target, dtype=types.uint32)
    require(u, counts)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        builder, (R_v, R_u, rates, u, V, target, counts, first, end) = emit.builder, emit.arguments

        def rows(edge: Any, width: Any) -> list[Any]:
            j = builder.zext(emit.number(target.data, edge), width.type)
            return [emit.shifted(matrix.data, j, width) for matrix in (V, R_u)]

        for width in emit.widths(emit.length(u)):
            with (
                emit.in_registers(R_v.data, is_changed=True) as total,
                emit.in_registers(u.data, is_changed=False) as own,
                cgutils.for_range(builder, builder.sub(end, first)) as loop,
            ):
                edge = builder.add(first, loop.index)
                for row in rows(builder.add(edge, width.type(LOOK_AHEAD)), width):
                    emit.prefetch(row, width)
                v, other = rows(edge, width)
                rate = emit.dot(own, v, width)
                rate = builder.fadd(rate, rate.type(_SMALLEST_RATE))
                builder.store(rate, emit.shifted(rates.data, loop.index))
                R = emit.repeat(builder.fdiv(emit.number(counts.data, edge), rate))
                for at in emit.blocks(width):
                    emit.add_to(total, R, emit.load(v, at), at)
                    emit.add_to(other, R, emit.load(own, at), at)

    return types.void(R_v, R_u, rates, u, V, target, counts, types.uint64, types.uint64), generate


@intrinsic
def lift(typing_context: Any, out: Any, scale: Any, floor: Any) -> Any:
    """Raise the positive entries of `out` to at least ``scale * floor``."""
    require(out, writable=True)
    require(floor)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        (out, scale, floor), zeros = emit.arguments, emit.constant(0)
        for at in emit.blocks(emit.length(out)):
            x, least = (
                emit.load(out.data, at),
                emit.builder.fmul(emit.repeat(scale), emit.load(floor.data, at)),
            )
            emit.store(
                out.data, emit.where_above(x, zeros, emit.where_above(x, least, x, least), x), at
            )

    return types.void(out, types.float64, floor), generate


@intrinsic
def prefetch(typing_context: Any, x: Any) -> Any:
    """Start to load a vector into the cache."""
    require(x)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        emit.prefetch(emit.arguments[0].data, emit.length(emit.arguments[0]))

    return types.void(x), generate


def _elementwise(compute: Callable[..., Any], out: Any, *inputs: Any) -> Any:
    """Make the operation ``out = compute(emitter, *inputs)``, block by block."""
    require(out, writable=True)
    require(*inputs)

    def generate(*call: Any) -> None:
        emit = Emitter(*call)
        out, *inputs = emit.arguments
        for at in emit.blocks(emit.length(out)):
            emit.store(out.data, compute(emit, *(emit.load(x.data, at) for x in inputs)), at)

    return types.void(out, *inputs), generate


@intrinsic
def clear(typing_context: Any, out: Any) -> Any:
    """Set ``out[:] = 0``."""
    return _elementwise(lambda emit: emit.constant(0), out)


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

    def compute(emit: Emitter, x: Any, above: Any, below: Any) -> Any:
        value, zeros = emit.builder.fdiv(emit.builder.fmul(x, above), below), emit.constant(0)
        value = emit.where_above(below, zeros, value, zeros)
        return emit.where_above(value, emit.constant(NEGLIGIBLE), value, zeros)

    return _elementwise(compute, out, x, above, below)
