"""Compiles kernels with numba, and keeps them in a cache that any change to their sources invalidates.

Importing this module imports numba, so only modules in a `compiled` package do, and those are imported lazily.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from simcli.base import cache

Function = TypeVar("Function", bound=Callable[..., Any])


class _ContentLocator(caching._CacheLocator):  # type: ignore[misc]
    """numba's own locators go by file time and path, which a fresh install on a CI runner always changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._py_file = function.__code__.co_filename
        self._folder = cache.kernel_folder(cache.family_of(function.__module__))

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return "0"

    @classmethod
    def from_function(cls, function: Callable[..., Any], _source: Path) -> "_ContentLocator":
        return cls(function)


class _CacheImplementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ContentLocator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A damaged or unwritable cache costs a compile, never the run."""

    _impl_class = _CacheImplementation

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's own way first loads all that it knows how to compile, which takes 0.3 s and is not needed here.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception:
            return


def kernel(function: Function) -> Function:
    """An entry point called from Python: cached, and free of the GIL so that threads can share the work."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


@functools.cache
def helper(function: Function) -> Function:
    """Lets kernels call a plain function, which numpy code can go on calling with arrays."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True, no_cfunc_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """Part of one kernel, pasted into it before compiling. numba would compile a long `helper` again in each caller."""
    return cast(Function, numba.njit(inline="always")(function))
