"""The global profile: its regions, its settings and its reports."""

from __future__ import annotations

import copyreg
import ctypes
import errno
import json
import multiprocessing.util
import os
import sys
import tempfile
from collections.abc import Callable

from . import _native
from ._decorators import decorate
from ._library import Error, c_string, check, lib, make_error
from ._results import Result, result_from_json
from ._sites import classify, is_loop_running


def init(*, estimate: bool = False) -> None:
    """Find the sensors and start sampling now, and not at the first region.

    With `estimate`, also estimate energy from CPU time, as JOULEMARK_ESTIMATE=1 does. That sets the
    variable, and must come before the first region or meter.
    """
    if estimate:
        os.environ["JOULEMARK_ESTIMATE"] = "1"
    check(lib.jm_init())
    if estimate:
        check(lib.jm_private_check_estimate())


def finalize() -> None:
    """Write the report that JOULEMARK_OUTPUT asks for, and stop sampling."""
    check(lib.jm_finalize())


def report(path: str | os.PathLike[str] | None = None) -> None:
    """Write the profile in the format that the extension names, or print its table on stderr."""
    _native.sweep_marks()
    if path is None and sys.stderr is not sys.__stderr__:
        # A notebook's stderr is not the process's.
        sys.stderr.write(_render("report.txt"))
        return
    if sys.stderr is not None:
        sys.stderr.flush()
    check(lib.jm_report(c_string(path)))


def report_every(path: str | os.PathLike[str] | None, seconds: float = 60) -> None:
    """Rewrite that report at this interval and at the end. None stops that."""
    check(lib.jm_report_every(c_string(path), ctypes.c_double(seconds)))


def record_calls(most: int = 100_000) -> None:
    """Also record the first so many calls one by one, for a .trace.json report."""
    if most < 0:
        raise Error(f"cannot record {most} calls: the number is negative", errno.EINVAL)
    check(lib.jm_profile_record_calls(None, ctypes.c_size_t(most)))


def trace_kernels() -> None:
    """Follow this process's CUDA kernels, and charge each to the region that launched it."""
    check(lib.jm_trace_kernels())


def _render(name: str) -> str:
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, name)
        check(lib.jm_report(c_string(path)))
        with open(path, encoding="utf-8") as file:
            return file.read()


def result() -> Result:
    """The profile so far. Like report(), it waits until the sensors have caught up."""
    _native.sweep_marks()
    return result_from_json(json.loads(_render("result.json")))


def reset() -> None:
    """Forget all figures. No region may be open, and no other thread may be using one."""
    _native.sweep_marks()
    check(lib.jm_profile_reset(None))


def add_gauge(what: str) -> None:
    """Also read "rss", "heap", "cpu-time" or "cycles" at the edges of regions."""
    check(lib.jm_profile_add_gauge(None, c_string(what)))


def report_columns(columns: str | None) -> None:
    """Choose the table's columns, such as "calls,time%,gpu:0"."""
    check(lib.jm_report_columns(c_string(columns)))


def thread_channels(channels: str | None) -> None:
    """Charge this thread's regions for these channels only, such as "gpu:1"."""
    check(lib.jm_thread_channels(c_string(channels)))


def synchronise(hook: Callable[[], object] | bool | None = True) -> None:
    """Make the edges of regions wait for the GPU.

    True waits through the CUDA driver. A function, such as torch.cuda.synchronize, is called
    instead, and also by meters and bench(). False or None switches it off.
    """
    if not (callable(hook) or hook is None or isinstance(hook, bool)):
        raise TypeError("synchronise() takes a function, True, False or None")
    _native.set_hook(hook if callable(hook) else None, hook is True)


def _end_worker() -> None:
    if multiprocessing.parent_process() is not None:
        lib.jm_private_end_worker()


def _watch_for_the_end(_: object = None) -> None:
    multiprocessing.util.Finalize(None, _end_worker, exitpriority=-100)


_native.connect(make_error, decorate, classify, is_loop_running)
copyreg.pickle(_native.Region, lambda region: (_native.region, (region.name,)))

# A worker of multiprocessing may end without exit handlers, and forgets finalisers as it starts.
_watch_for_the_end()
multiprocessing.util.register_after_fork(lib, _watch_for_the_end)
