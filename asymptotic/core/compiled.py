"""numba's compiler with the settings that every kernel uses.

numba has no public setting for a faulty or stale cache or for Ctrl-C, so `kernel` replaces two
parts of its dispatcher. Its tests fail if a release of numba stops using them.
"""

import hashlib
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from asymptotic.core.machine import probe

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]


def kernel(function: Function) -> Function:
    """Compile on first call.

    A kernel must not return an array to Python: Ctrl-C then becomes a SystemError.
    """
    return _compiled(function)


def borrowing_kernel(function: Function) -> Function:
    """A kernel that makes no array of its own. It counts no references, which would otherwise
    cost atomic operations, contended between threads, wherever a part is handed an array."""
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    # Fused multiply-add is the one liberty taken; infinities and the order of sums are kept.
    compiler = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"}, **options)
    dispatcher = compiler(function)
    if numba.config.DISABLE_JIT:
        return function
    with suppress(RuntimeError):  # neither the package folder nor the home folder can hold a cache
        dispatcher._cache = _OptionalCache(function)
    dispatcher.compile = _ctrl_c_postponed()(dispatcher.compile)
    return dispatcher


def inlined(function: Function) -> Function:
    """A part of a kernel, pasted into it so that its loops can be vectorised."""
    return numba.njit(inline="always", error_model="numpy")(function)


class _Notice(event.Listener):
    """Logs that a kernel is being compiled, which one loaded from the cache is not."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("asymptotic."):
            logging.getLogger(__name__).info("Compiling, which later runs will not need to do.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


@cache
def _source_digest(package: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(package.rglob("[!.]*.py")):  # an editor's lock files start with a dot
        digest.update(path.read_bytes())
    return digest.hexdigest()


class _Locator:
    """Mixed into each of numba's ways to find a folder for the cache."""

    get_cache_path: Callable[[], str]

    def get_source_stamp(self) -> object:
        """numba looks at the kernel's own file, but the code also holds what it takes from others,
        and pip leaves the cache behind when it upgrades them."""
        return super().get_source_stamp(), _source_digest(_PACKAGE)  # type: ignore[misc]

    def ensure_cache_path(self) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        probe(folder)


class _Storage(CompileResultCacheImpl):
    _locator_classes = tuple(
        type(usual.__name__, (_Locator, usual), {})
        for usual in CompileResultCacheImpl._locator_classes
    )


class _OptionalCache(FunctionCache):
    """A cache that costs only time when it is damaged or cannot be written."""

    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first loads the whole compiler, a tenth of a second that a cached
        # kernel does not need. It needs only the runtime that manages its arrays.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise almost anything
            self._start_afresh()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # the index is written first, so it may now point at stale code
            self._start_afresh()

    def _start_afresh(self) -> None:
        with suppress(OSError):
            self.flush()


@contextmanager
def _ctrl_c_postponed() -> Iterator[None]:
    """Hold Ctrl-C until the block ends. LLVM calls back into Python, and an interrupt there is
    printed, lost and followed by another error."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield  # no interrupt can be raised here
        return
    pressed = []
    signal.signal(signal.SIGINT, lambda *arguments: pressed.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            usual(*pressed[0])
