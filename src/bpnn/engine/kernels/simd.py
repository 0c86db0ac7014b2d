"""Explicit vectors for Numba.

A function marked `@emitted` runs once, while its caller compiles. Its arguments stand for run-time
values, and arithmetic on them writes LLVM instructions. A Python loop therefore unrolls, while
`Int.steps`, `Int.cases` and `Int.holds` become real loops and branches. One source serves both
precisions and every vector width.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

T = TypeVar("T")
I32, I64 = ir.IntType(32), ir.IntType(64)

FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
X86 = codegen.ll.get_process_triple().startswith("x86_64")
_HAS = FEATURES.split(",")
VECTOR_BYTES = 64 if "+avx512f" in _HAS else 32 if "+avx" in _HAS else 16
REGISTERS = 16 if X86 and VECTOR_BYTES < 64 else 32


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _int_operator(instruction: str, *leading: str) -> Callable[[Int, Int | int], Int]:
    def operator(self: Int, other: Int | int) -> Int:
        value = other.value if isinstance(other, Int) else I64(other)
        return Int(self.builder, getattr(self.builder, instruction)(*leading, self.value, value))

    return operator


@dataclass
class Int:
    """A run-time integer, or the result of comparing two."""

    builder: Any
    value: Any

    __add__ = __radd__ = _int_operator("add")
    __mul__ = __rmul__ = _int_operator("mul")
    __sub__ = _int_operator("sub")
    __mod__ = _int_operator("urem")
    __lt__ = _int_operator("icmp_signed", "<")
    __rshift__ = _int_operator("ashr")
    above = _int_operator("icmp_signed", ">")
    equals = _int_operator("icmp_signed", "==")

    def steps(self, stride: int = 1, start: Int | int = 0) -> Iterator[Int]:
        """The loop over `range(start, self, stride)`. LLVM must not unroll it: most are short."""
        builder = self.builder
        counter = cgutils.alloca_once_value(builder, (self * 0 + start).value)
        test, body, end = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        index = Int(builder, builder.load(counter))
        builder.cbranch((index < self).value, body, end)
        builder.position_at_end(body)
        yield index
        builder.store((index + stride).value, counter)
        hint = builder.module.add_metadata(["llvm.loop.unroll.disable"])
        loop = builder.module.add_metadata([hint, builder.module.get_unique_name("loop")])
        loop.operands = (loop, hint)  # LLVM wants a loop's metadata to begin with itself
        builder.branch(test).set_metadata("llvm.loop", loop)
        builder.position_at_end(end)

    def cases(self, choices: Iterable[T]) -> Iterator[T]:
        """A branch for each choice; the one at position `self` runs."""
        builder = self.builder
        end = builder.append_basic_block()
        switch = builder.switch(self.value, end)
        for code, choice in enumerate(choices):
            block = builder.append_basic_block()
            switch.add_case(code, block)
            builder.position_at_end(block)
            yield choice
            builder.branch(end)
        builder.position_at_end(end)

    def holds(self) -> Any:
        """A `with` block that runs unless this is zero."""
        return self.builder.if_then(cgutils.is_not_null(self.builder, self.value))


def _operator(instruction: str, *leading: str, swap: bool = False) -> Callable[[Vector, Operand], Vector]:
    # Nothing is contracted or reordered behind our back, so every tile shape gives the same bits.
    def operator(self: Vector, other: Operand) -> Vector:
        pair = (self.value, self.like(other).value)
        return self.new(getattr(self.builder, instruction)(*leading, *(pair[::-1] if swap else pair)))

    return operator


@dataclass
class Vector:
    """One register of floats, or the result of comparing two."""

    builder: Any
    value: Any

    __add__ = __radd__ = _operator("fadd")
    __mul__ = __rmul__ = _operator("fmul")
    __sub__, __rsub__ = _operator("fsub"), _operator("fsub", swap=True)
    __truediv__, __rtruediv__ = _operator("fdiv"), _operator("fdiv", swap=True)
    __lt__, __gt__ = _operator("fcmp_ordered", "<"), _operator("fcmp_ordered", ">")

    @property
    def lanes(self) -> int:
        return int(self.value.type.count)

    @property
    def bits(self) -> int:
        return 8 * VECTOR_BYTES // self.lanes

    def new(self, value: Any) -> Vector:
        return Vector(self.builder, value)

    def like(self, other: Operand) -> Vector:
        if isinstance(other, Vector):
            return other
        return self.new(ir.Constant(self.value.type, [float(other)] * self.lanes))

    def _builtin(self, name: str, *others: Operand) -> Vector:
        args = [self.like(arg).value for arg in (self, *others)]
        return self.new(call(self.builder, f"llvm.{name}.v{self.lanes}f{self.bits}", self.value.type, *args))

    def __neg__(self) -> Vector:
        return self.new(self.builder.fneg(self.value))

    def __abs__(self) -> Vector:
        return self._builtin("fabs")

    def sqrt(self) -> Vector:
        return self._builtin("sqrt")

    def times_plus(self, factor: Operand, addend: Operand) -> Vector:
        return self._builtin("fmuladd", factor, addend)

    def at_least(self, floor: Operand) -> Vector:
        """Like `at_most`, this lets NaN through, so that divergence shows."""
        return where(self < floor, self.like(floor), self)

    def at_most(self, ceiling: Operand) -> Vector:
        return where(self > ceiling, self.like(ceiling), self)

    def on_bits(self, instruction: str, operand: int) -> Vector:
        """An integer instruction on each lane's bit pattern."""
        kind = ir.VectorType(ir.IntType(self.bits), self.lanes)
        pattern = self.builder.bitcast(self.value, kind)
        result = getattr(self.builder, instruction)(pattern, ir.Constant(kind, [operand] * self.lanes))
        return self.new(self.builder.bitcast(result, self.value.type))

    def shuffle(self, other: Vector, lanes: list[int]) -> Vector:
        """The given lanes of `self` and `other` laid end to end."""
        picks = ir.Constant(ir.VectorType(I32, len(lanes)), lanes)
        return self.new(self.builder.shuffle_vector(self.value, other.value, picks))

    def total(self) -> Vector:
        """The sum over the lanes, in every lane."""
        result, gap = self, self.lanes
        while gap := gap // 2:
            result = result + result.shuffle(result, [lane ^ gap for lane in range(self.lanes)])
        return result


Operand = Vector | float


def where(test: Vector | Int, yes: Vector, no: Operand) -> Vector:
    return yes.new(yes.builder.select(test.value, yes.value, yes.like(no).value))


class Variable:
    """A vector that changes inside a run-time loop. LLVM keeps it in a register."""

    def __init__(self, start: Vector) -> None:
        self._builder, self._slot = start.builder, cgutils.alloca_once(start.builder, start.value.type)
        self.now = start

    @property
    def now(self) -> Vector:
        return Vector(self._builder, self._builder.load(self._slot))

    @now.setter
    def now(self, vector: Vector) -> None:
        self._builder.store(vector.value, self._slot)


class Memory:
    """A pointer to floats. Indexing it loads or stores the vector that starts there."""

    def __init__(self, builder: Any, pointer: Any, real: Any) -> None:
        self.builder, self.pointer, self.real = builder, pointer, real
        self.bytes = 4 if isinstance(real, ir.FloatType) else 8
        self.lanes = VECTOR_BYTES // self.bytes
        self.kind = ir.VectorType(real, self.lanes)
        self.zero = Vector(builder, ir.Constant(self.kind, None))

    def __add__(self, offset: Int | int) -> Memory:
        index = offset.value if isinstance(offset, Int) else I64(offset)
        return Memory(self.builder, self.builder.gep(self.pointer, [index]), self.real)

    def _vector_at(self, offset: Int | int) -> Any:
        return self.builder.bitcast((self + offset).pointer, self.kind.as_pointer())

    def __getitem__(self, offset: Int | int) -> Vector:
        return self.zero.new(self.builder.load(self._vector_at(offset), align=self.bytes, typ=self.kind))

    def __setitem__(self, offset: Int | int, vector: Vector) -> None:
        self.builder.store(vector.value, self._vector_at(offset), align=self.bytes)

    def spread(self, scalar: Any) -> Vector:
        single = self.zero.new(self.builder.insert_element(self.zero.value, scalar, I32(0)))
        return single.shuffle(single, [0] * self.lanes)

    def broadcast(self, offset: Int | int) -> Vector:
        """The one number at `offset`, in every lane."""
        return self.spread(self.builder.load((self + offset).pointer, typ=self.real))

    def whole(self, offset: Int | int) -> Int:
        """The one number at `offset`, as an integer."""
        return Int(self.builder, self.builder.fptosi(self.builder.load((self + offset).pointer, typ=self.real), I64))

    def head(self, count: Int, fill: float) -> Vector:
        """The first `count` numbers, then `fill`. Memory past them is not touched."""
        builder, lanes = self.builder, self.lanes
        indices = ir.VectorType(I32, lanes)
        limit = builder.insert_element(ir.Constant(indices, None), builder.trunc(count.value, I32), I32(0))
        limit = builder.shuffle_vector(limit, limit, ir.Constant(indices, None))
        mask = builder.icmp_signed("<", ir.Constant(indices, list(range(lanes))), limit)
        name = f"llvm.masked.load.v{lanes}f{8 * self.bytes}.p0"
        filler = self.zero.like(fill).value
        return self.zero.new(call(builder, name, self.kind, self._vector_at(0), I32(self.bytes), mask, filler))

    def prefetch(self, offset: Int | int) -> None:
        place = self.builder.bitcast((self + offset).pointer, cgutils.voidptr_t)
        call(self.builder, "llvm.prefetch.p0", ir.VoidType(), place, I32(0), I32(3), I32(1))


def emitted(function: Callable[..., tuple[Vector, ...] | None]) -> Any:
    """Makes a function of `Memory`, `Int` and `Vector` callable from kernels.

    The caller passes pointers, integers and floats; the first pointer sets the precision. If the
    function returns vectors, the caller gets the sum of each, as a float64.
    """
    signature = inspect.signature(function)
    results = str(signature.return_annotation).count("Vector")

    def define(_typing: Any, *kinds: Any) -> Any:
        real = next(kind.dtype for kind in kinds if isinstance(kind, types.CPointer))

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            def wrap(value: Any, kind: Any) -> Memory | Vector | Int:
                memory = Memory(builder, value, context.get_value_type(real))
                if isinstance(kind, types.CPointer):
                    return memory
                if isinstance(kind, types.Float):
                    return memory.spread(context.cast(builder, value, kind, real))
                return Int(builder, context.cast(builder, value, kind, types.int64))

            vectors = function(*map(wrap, values, kinds))
            if vectors is None:
                return context.get_dummy_value()
            sums = [builder.extract_element(vector.total().value, I32(0)) for vector in vectors]
            return cgutils.pack_array(builder, [context.cast(builder, s, real, types.float64) for s in sums])

        return (types.UniTuple(types.float64, results) if results else types.void)(*kinds), generate

    parameters = [
        inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in ("_", *signature.parameters)
    ]
    define.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    define.__name__ = function.__name__
    return intrinsic(define)
