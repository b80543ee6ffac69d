"""Writes LLVM vector code, which LLVM maps to any processor, for `vectors.py`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError

from .layout import LANES

_WIDTHS_IN_REGISTERS = range(LANES, 21, LANES)
_FUSED = ["contract"]
_INT32, _BLOCK = ir.IntType(32), ir.VectorType(ir.DoubleType(), LANES)


def require(
    *arrays: Any, ndim: int = 1, writable: bool = False, dtype: Any = types.float64
) -> None:
    for array in arrays:
        is_right = isinstance(array, types.Array) and (array.mutable or not writable)
        if not is_right or (array.dtype, array.ndim, array.layout) != (dtype, ndim, "C"):
            kind = f"{'writable, ' * writable}contiguous {ndim}-D array of {dtype}"
            raise TypingError(f"expected a {kind}, not {array}")


def _positions(indices: Any) -> Any:
    return ir.Constant(ir.VectorType(_INT32, len(indices)), list(indices))


def _not_unrolled(module: Any) -> Any:
    """Mark a loop of a few turns, which unrolling would make slower to run and to compile."""
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.values.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    return loop


class Emitter:
    """Works on blocks of `LANES` numbers. Its loops are generators, whose body is written once."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder, self._width = builder, 0
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def length(self, array: Any, axis: int = 0) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def widths(self, length: Any) -> Iterator[Any]:
        """Emit the loop's body for each usual length, as a constant, and once for any other."""
        builder = self.builder
        other, done = builder.append_basic_block(), builder.append_basic_block()
        switch = builder.switch(length, other)
        for self._width in (*_WIDTHS_IN_REGISTERS, 0):
            case = builder.append_basic_block() if self._width else other
            if self._width:
                switch.add_case(length.type(self._width), case)
            builder.position_at_end(case)
            yield length.type(self._width) if self._width else length
            builder.branch(done)
        builder.position_at_end(done)

    def blocks(self, length: Any) -> Iterator[Any]:
        """Loop over the offsets of a vector's blocks."""
        if self._width:
            yield from map(length.type, range(0, self._width, LANES))
        else:
            yield from self.counting(length, LANES)

    def counting(self, length: Any, step: int = 1) -> Iterator[Any]:
        """Loop over ``range(0, length, step)``, which must not be empty."""
        builder = self.builder
        entry, body, done = builder.block, *(builder.append_basic_block() for _ in range(2))
        builder.branch(body)
        builder.position_at_end(body)
        offset = builder.phi(length.type)
        offset.add_incoming(length.type(0), entry)
        yield offset
        following = builder.add(offset, length.type(step))
        offset.add_incoming(following, builder.block)
        again = builder.cbranch(builder.icmp_signed("<", following, length), body, done)
        again.set_metadata("llvm.loop", _not_unrolled(builder.module))
        builder.position_at_end(done)

    @contextmanager
    def in_registers(self, data: Any, is_changed: bool) -> Iterator[Any]:
        """Work on a copy of a short vector. LLVM cannot tell that no other store touches it."""
        if not self._width:
            yield data
            return
        copy, length = self._variable(self._width), _INT32(self._width)
        for at in self.blocks(length):
            self.store(copy, self.load(data, at), at)
        yield copy
        for at in self.blocks(length) if is_changed else ():
            self.store(data, self.load(copy, at), at)

    def _variable(self, length: int) -> Any:
        place = cgutils.alloca_once(self.builder, ir.ArrayType(_BLOCK, length // LANES))
        return self.builder.bitcast(place, ir.DoubleType().as_pointer())

    def shifted(self, data: Any, *factors: Any) -> Any:
        """Return the address that lies the product of the factors further on."""
        return self.builder.gep(data, [self.builder.mul(*factors) if factors[1:] else factors[0]])

    def number(self, data: Any, position: Any) -> Any:
        return self.builder.load(self.shifted(data, position))

    def _address(self, data: Any, offset: Any) -> Any:
        data = data if offset is None else self.shifted(data, offset)
        return self.builder.bitcast(data, _BLOCK.as_pointer())

    def load(self, data: Any, offset: Any = None) -> Any:
        return self.builder.load(self._address(data, offset), align=8)

    def store(self, data: Any, block: Any, offset: Any = None) -> None:
        self.builder.store(block, self._address(data, offset), align=8)

    def constant(self, number: float) -> Any:
        return ir.Constant(_BLOCK, [number] * LANES)

    def repeat(self, number: Any) -> Any:
        block = self.builder.insert_element(self.constant(0), number, _INT32(0))
        return self.builder.shuffle_vector(block, block, _positions([0] * LANES))

    def multiply_add(self, x: Any, y: Any, z: Any) -> Any:
        return self.builder.fadd(self.builder.fmul(x, y, flags=_FUSED), z, flags=_FUSED)

    def add_to(self, data: Any, x: Any, y: Any, offset: Any = None) -> None:
        """Set ``data[offset] += x * y``."""
        self.store(data, self.multiply_add(x, y, self.load(data, offset)), offset)

    def where_above(self, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", x, y), then, otherwise)

    def dot(self, x: Any, y: Any, length: Any) -> Any:
        builder, sums = self.builder, self._variable(LANES)
        self.store(sums, self.constant(-0.0))  # adding -0 costs nothing
        for at in self.blocks(length):
            self.add_to(sums, self.load(x, at), self.load(y, at))
        block = self.load(sums)
        while half := block.type.count // 2:
            parts = (_positions(range(first, first + half)) for first in (0, half))
            block = builder.fadd(*(builder.shuffle_vector(block, block, part) for part in parts))
        return builder.extract_element(block, _INT32(0))

    def prefetch(self, data: Any, length: Any) -> None:
        """Start to load the two ends of a vector into the cache."""
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        hint = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
        last = self.shifted(data, self.builder.sub(length, length.type(1)))
        for end in (data,) if self._width in (4, 8) else (data, last):
            address = self.builder.bitcast(end, cgutils.voidptr_t)
            self.builder.call(hint, [address, _INT32(0), _INT32(3), _INT32(1)])
