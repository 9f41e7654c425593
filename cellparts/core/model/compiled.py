"""Compiling a numerical kernel with Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Like ``numba.njit``. The kernel releases the GIL, and is cached on disk where any folder allows it."""

    def compile_kernel(kernel: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return njit(cache=True, nogil=True, **options)(kernel)
        except RuntimeError:  # a read-only installation, run by a user with no home folder
            return njit(nogil=True, **options)(kernel)

    return compile_kernel
