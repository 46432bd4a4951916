"""The two ways in which a function is compiled: inlined, or as a cached entry point."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import njit
from numba.core.registry import cpu_target

# No reference counting and no checks for division by zero: both would sit in the inner loop.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` into its callers, where constant arguments fold away."""
    return njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(
        function
    )


@functools.cache
def _build_digest() -> str:
    """A hash of all that the machine code depends on: the kernels' source and the CPU."""
    digest = hashlib.sha256(repr(cpu_target.target_context.codegen().magic_tuple()).encode())
    for folder in ("vector", "models", "sampling"):
        for path in sorted((Path(__file__).parents[1] / folder).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def entry_point(function: Any, variant: str = "") -> Callable[..., Any]:
    """Return `function`, compiled without the GIL and cached on disk, for one set of types.

    numba names both cache files and symbols after `__qualname__`. It does not notice changes
    in other files, and processes that cache different variants under one name can load each
    other's code. With variant, source and CPU in the name, all writers of a file agree on it.
    """
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ = f"{function.__name__}_{variant}_{_build_digest()}"
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(renamed)
    except RuntimeError:  # neither the package's folder nor the home folder can be written
        return njit(nogil=True, **_OPTIONS)(renamed)
