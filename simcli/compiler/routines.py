"""Routines: functions on lanes, traced once for each key and then run by numpy or as machine code."""

import ctypes
import functools
import hashlib
import inspect
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from simcli.base import cache
from simcli.base.errors import SetupError
from simcli.base.threads import map_in_order
from simcli.compiler import objects
from simcli.compiler.control import OUT_OF_BOUNDS, Stopped
from simcli.compiler.interpreter import Interpreter
from simcli.compiler.ir import BOOL, I32, I64, WIDTH, DType, Op, Program
from simcli.compiler.masking import lower
from simcli.compiler.memory import Memory, Record, address_of
from simcli.compiler.target import Target, target_for
from simcli.compiler.tracing import is_audited, tracer, tracing
from simcli.compiler.values import Lanes, Value, uniform

Engine = Literal["numpy", "compiled"]

_MOST_LOCAL_BYTES = 1 << 20  # They lie on a thread's stack.
_MOST_KERNELS = 256
_ENTRY = "routine"
_C_TYPES = {name: getattr(ctypes, f"c_{name}") for name in ("int32", "uint32", "int64", "uint64")}
_C_TYPES |= {"float32": ctypes.c_float, "float64": ctypes.c_double}


class CompileError(SetupError):
    """Machine code cannot be made or loaded here."""


class Array(NamedTuple):
    """A parameter that is a contiguous array, of numbers or of records. It is indexed as if flat."""

    dtype: Any
    writable: bool = False


class Kernel:
    """A routine for one key, ready to call. Machine code frees the GIL while it runs."""

    def __init__(self, parameters: Sequence[Array | DType], run: Callable[..., int], address: int = 0) -> None:
        self._parameters, self._run = parameters, run
        self.address = address
        """Of the machine code, for `Routine.call_at`."""

    def __call__(self, *arguments: Any, lanes: range = range(0)) -> int:
        """Returns the routine's result, or 0. One that uses `lane_index` runs for each number in `lanes`."""
        words: list[Any] = []
        for parameter, argument in zip(self._parameters, arguments, strict=True):
            if not isinstance(parameter, Array):
                words.append(parameter.type(argument).item())
                continue
            flags = argument.flags
            if argument.dtype != parameter.dtype or not flags.c_contiguous or parameter.writable > flags.writeable:
                raise TypeError(f"an array of {argument.dtype} is not a contiguous {parameter}")
            words += argument.ctypes.data, argument.size
        if lanes.step != 1 or lanes.start < 0 or lanes.stop > (1 << 31) - WIDTH:
            raise ValueError(f"{lanes} is not a range of lanes")
        if (result := self._run(*words, lanes.start, lanes.stop)) >= 0:
            return result
        raise IndexError("a routine reached outside an array") if ~result == OUT_OF_BOUNDS else Stopped(~result)


class Routine:
    """A function of `Memory` and uniform `Value`s, which may return a uniform integer that is not negative.

    If it has a keyword `key`, it is specialised by that. Machine code is found again by the key's `repr` and by
    simcli's source, so the code must depend on nothing else.
    """

    def __init__(
        self, function: Callable[..., Any], parameters: Sequence[Any], width: Callable[[], int] = lambda: WIDTH
    ) -> None:
        """A `width` of 8 or 4 lanes suits code that would otherwise run out of registers, or leave most idle."""
        self._function, self._width = function, width
        self._parameters = [
            Array(np.dtype(kind.dtype), kind.writable) if isinstance(kind, Array) else np.dtype(kind)
            for kind in parameters
        ]
        self._kernels: dict[tuple[Engine, Hashable], Kernel] = {}
        self._locks: dict[tuple[Engine, Hashable], threading.Lock] = {}

    def build(self, engine: Engine, key: Hashable = None) -> Kernel:
        """Raises `CompileError` if machine code cannot be had."""
        if (kernel := self._kernels.get((engine, key))) is not None:
            return kernel
        with self._locks.setdefault((engine, key), threading.Lock()):
            if (kernel := self._kernels.get((engine, key))) is None:
                kernel = (
                    Kernel(self._parameters, Interpreter(self.program(key))) if engine == "numpy" else self._load(key)
                )
                for oldest in list(self._kernels)[:-_MOST_KERNELS]:
                    self._kernels.pop(oldest, None)
                self._kernels[engine, key] = kernel
            self._locks.pop((engine, key), None)
            return kernel

    def is_loaded(self, key: Hashable = None) -> bool:
        return ("compiled", key) in self._kernels

    def is_cached(self, key: Hashable = None) -> bool:
        require_compiler()
        return objects.fetch(self._file_name(key, host_target())) is not None

    def is_compiled(self, key: Hashable = None) -> bool:
        """Whether `build` would find the machine code, rather than make it. Raises `CompileError` as that does."""
        return self.is_loaded(key) or self.is_cached(key)

    def _compile(self, key: Hashable, target: Target) -> bytes:
        from simcli.compiler.llvm import assembly, machine

        program = self.program(key)
        try:
            code = machine.compile_object(assembly.assemble(program, _ENTRY, target), target)
        except Exception as error:  # llvmlite raises several kinds
            raise self._failure(error) from error
        objects.keep(self._file_name(key, target), code)
        return code

    def call_at(self, address: Lanes, *arguments: Any) -> Value:
        """While another routine is traced: calls whichever of this one's kernels has that `address`.

        A record may stand for an array of one. Only machine code can do this.
        """
        words = [uniform(address, I64)]
        for parameter, argument in zip(self._parameters, arguments, strict=True):
            if isinstance(argument, Record):
                words += address_of(argument), uniform(1, I64)
            elif isinstance(argument, Memory):
                words += argument.address + argument.offset, uniform(argument.size, I64)
            else:
                words.append(uniform(uniform(argument, parameter), _word_type(parameter)))
        words += [uniform(0, I32)] * 2
        return Value(tracer().append(Op("call_at", tuple(word.op for word in words), I64)))

    def program(self, key: Hashable = None) -> Program:
        with tracing(self._width()) as current:
            program = current.program
            program.main.parameters = [Op("parameter", (), dtype) for dtype in self._word_types()]
            for op in program.main.parameters:
                op.region = program.prologue
            words = map(Value, program.main.parameters)
            arguments = [
                Memory(next(words), next(words), *kind) if isinstance(kind, Array) else next(words).astype(kind)
                for kind in self._parameters
            ]
            keywords = {"key": key} if "key" in inspect.signature(self._function).parameters else {}
            if (result := self._function(*arguments, **keywords)) is not None:
                if program.lane_index is not None:
                    raise TypeError("a routine that runs over lanes gives its results in arrays")
                program.main.results.append(uniform(result, I64).op)
                current.reach(program.main.results[0].region)
        lower(program)
        cleared = (op.detail for f in (program.main, *program.subroutines) for op in f.code if op.name == "clear")
        size = sum(local.length * local.dtype.itemsize * WIDTH for local in cleared)  # whole numbers: bytes
        if size > _MOST_LOCAL_BYTES:
            raise CompileError(f"its private arrays take more than {_MOST_LOCAL_BYTES // WIDTH:,} bytes for each lane")
        return program

    def _load(self, key: Hashable) -> Kernel:
        require_compiler()
        from simcli.compiler.llvm import machine

        target = host_target()
        code = objects.fetch(self._file_name(key, target)) or self._compile(key, target)
        try:
            address = machine.load_object(code, _ENTRY, target)
        except Exception as error:
            raise self._failure(error) from error
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *(_C_TYPES[dtype.name] for dtype in self._word_types()))
        return Kernel(self._parameters, signature(address), address)

    def _failure(self, error: Exception) -> CompileError:
        reason = " ".join(str(error).split())[:300]
        return CompileError(
            f"LLVM could not compile {self._function.__name__} ({reason})", remedy="Use --backend numpy."
        )

    def _word_types(self) -> list[DType]:
        """What the machine code takes: an address and a size for each array, and last a range of lanes."""
        words = ([I64, I64] if isinstance(kind, Array) else [_word_type(kind)] for kind in self._parameters)
        return [*(dtype for group in words for dtype in group), I32, I32]

    def _file_name(self, key: Hashable, target: Target) -> str:
        from simcli.compiler.llvm import machine

        function = self._function
        source = cache.source_digest(function.__module__), function.__module__, function.__qualname__
        facts = source, self._parameters, self._width(), key, target, machine.version(), is_audited()
        name = function.__name__.strip("_<>")
        return f"{name}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}.o"


class Variant(NamedTuple):
    """One of a routine's kernels."""

    routine: Routine
    key: Hashable = None


def build_all(variants: Iterable[Variant]) -> None:
    """Makes or loads their machine code. One thread traces while the other waits for LLVM."""
    if missing := [variant for variant in variants if not variant.routine.is_loaded(variant.key)]:
        require_compiler()
        # Not on this thread, where Ctrl-C could leave a lock of LLVM's or of an import held.
        list(map_in_order(lambda variant: variant.routine.build("compiled", variant.key), missing, 2))


@functools.cache
def host_target() -> Target:
    """Imports llvmlite."""
    from simcli.compiler.llvm import machine

    return target_for(*machine.host())


def require_compiler() -> None:
    if problem := _compiler_problem():
        raise CompileError(problem, remedy="Reinstall llvmlite, or use --backend numpy.")


def _word_type(dtype: Any) -> DType:
    """Calling conventions differ over who widens a small integer."""
    return I32 if dtype == BOOL or dtype.itemsize < 4 else dtype


def routine(*parameters: Any, width: Callable[[], int] = lambda: WIDTH) -> Callable[[Callable[..., Any]], Routine]:
    """Decorates a function as a `Routine`, given an `Array` or a scalar type for each of its parameters."""
    return lambda function: Routine(function, parameters, width)


@functools.cache
def _compiler_problem() -> str | None:
    """Why machine code cannot be made here, or None. Imports llvmlite."""
    try:
        from simcli.compiler.llvm import machine

        machine.check()
    except Exception as error:
        return f"llvmlite cannot be used ({type(error).__name__}: {error})"
    return None
