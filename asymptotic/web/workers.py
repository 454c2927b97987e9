"""Solving in other processes, so that the page stays alive and any work can be cancelled at once.

A worker that has finished waits for the next job, since loading the solvers takes seconds.
"""

import asyncio
import contextlib
import multiprocessing
import signal
import time
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from asymptotic.core.errors import ConvergenceError, InputError
from asymptotic.web.fields import Form
from asymptotic.web.part import Shown
from asymptotic.web.parts import PARTS

_SECONDS_BETWEEN_REPORTS = 0.2  # more often would only load the page
_MOST_IDLE = 2  # each holds a few hundred MB


class Stopped(Exception):
    """The work ended without an answer, through no fault of the input."""


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()


_idle: list[_Worker] = []


def warm_up() -> None:
    _idle.append(_Worker())


async def solve(
    key: str, form: Form, folder: str, report: Callable[[float, str], Awaitable[None]]
) -> Shown:
    """Solve a part in that folder. Cancelling this ends the worker."""
    _idle[:] = [worker for worker in _idle if worker.process.is_alive()]
    worker = _idle.pop() if _idle else _Worker()
    try:
        await asyncio.to_thread(worker.pipe.send, (key, form, folder))
        while isinstance(message := await asyncio.to_thread(worker.pipe.recv), tuple):
            await report(*message)
    except (EOFError, ConnectionError):
        raise Stopped("The work was ended from outside, perhaps for lack of memory") from None
    except asyncio.CancelledError:
        worker.process.kill()
        raise
    if len(_idle) < _MOST_IDLE:
        _idle.append(worker)
    else:
        worker.process.kill()
    if isinstance(message, Exception):
        raise message
    return message


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    reported = 0.0

    def progress(share: float, state: str) -> None:
        nonlocal reported
        if share >= 1 or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            pipe.send((float(share), state))

    with contextlib.suppress(EOFError, ConnectionError):  # the server has gone
        while True:
            key, form, folder = pipe.recv()
            pipe.send(_outcome(key, form, folder, progress))


def _outcome(
    key: str, form: Form, folder: str, progress: Callable[[float, str], None]
) -> Shown | Exception:
    try:
        with contextlib.chdir(folder):
            return PARTS[key].show(form, progress)
    except InputError as error:
        return error
    except ConvergenceError as error:
        return Stopped(f"Not converged: {error}")
    except MemoryError:
        return Stopped("There is not enough memory for this problem")
    except ConnectionError:
        raise
    except Exception as error:
        traceback.print_exc()
        return Stopped(f"The program failed with {error!r}. The terminal has the details")
