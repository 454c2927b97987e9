"""numba's compiler with the settings that every kernel uses."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call.

    A kernel may call only kernels of its own file, as numba's cache does not notice a change in
    another. It must not return an array to Python: Ctrl-C during that becomes a SystemError.
    """
    # Fused multiply-add is the one liberty taken; infinities and the order of sums are kept.
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package folder nor the home folder can hold a cache
        return numba.njit(**options)(function)
