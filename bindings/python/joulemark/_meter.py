"""Meters."""

from __future__ import annotations

import dataclasses
import errno
import math
import sys
import weakref
from collections import deque
from collections.abc import Callable
from ctypes import byref, c_double, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any

from . import _native
from ._library import CCycle, CReading, CStats, Error, Gauge, c_string, check, lib, quick_lib
from ._reading import FLAGS, Data, Reading, bit_names, known, reading_from_c

# As many as the library keeps.
_MOST_LABELS = 1 << 18


@dataclass(frozen=True)
class Stats(Data):
    """Over a meter's cycles. stddev is over n, and relative_deviation is in percent."""

    count: int
    total: float | None
    min: float | None
    max: float | None
    mean: float | None
    sum_square_deviation: float | None
    stddev: float | None
    relative_deviation: float | None
    total_uncertainty: float | None
    flags: list[str]


@dataclass(frozen=True)
class Cycle(Data):
    """One finished cycle of a meter. `seconds` is its length, if the meter is one of energy."""

    number: int
    label: Any
    seconds: float | None
    reading: Reading


class Meter:
    """Measures cycles of "time", "cpu-time", "rss", "total", "cuda:0", "cpu+gpu:1" and so on.

    With `gauge`, a function that returns a level, it measures that level's change instead.
    As a context manager it is one cycle. One thread at a time may use it.

    With `keep_cycles`, each cycle's figure is worked out in the background, for poll() and flush().
    With `on_cycle`, those two and stop() also call that function with each, in order.
    With `synchronise=False`, its edges do not wait for the GPU.
    """

    def __init__(
        self,
        what: str = "total",
        *,
        gauge: Callable[[], float] | None = None,
        unit: str = "",
        keep_cycles: bool = False,
        on_cycle: Callable[[Cycle], object] | None = None,
        synchronise: bool = True,
    ) -> None:
        self._handle = c_void_p()
        self._raised: list[BaseException] = []
        self._is_free = [True]
        if gauge is None:
            check(lib.jm_meter_open(byref(self._handle), c_string(what)))
        else:
            self._gauge = Gauge(_guard(gauge, self._raised))
            check(
                lib.jm_meter_open_custom(
                    byref(self._handle), c_string(what), c_string(unit), self._gauge, None
                )
            )
        self.unit: str = lib.jm_meter_unit(self._handle).decode(errors="replace")
        self._close = weakref.finalize(self, lib.jm_meter_close, self._handle)
        self._close.atexit = False
        self._synchronises = synchronise
        check(lib.jm_meter_synchronise(self._handle, bool(synchronise)))
        self._on_cycle = on_cycle
        self._keeps_cycles = keep_cycles or on_cycle is not None
        self._stopped = 0
        self._labels: deque[tuple[int, object]] = deque(maxlen=_MOST_LABELS)
        if self._keeps_cycles:
            check(lib.jm_meter_keep_cycles(self._handle, None, None))

    def _use(self, action: Callable[[], int]) -> int:
        # Taking the token is atomic. Unlike a lock, it cannot hang a forked child.
        try:
            self._is_free.pop()
        except IndexError:
            raise Error("the meter is in use by another thread", errno.EBUSY) from None
        try:
            if not self._close.alive:
                raise Error("the meter is closed", errno.EBADF)
            status = action()
        finally:
            self._is_free.append(True)
        if self._raised:
            raise self._raised.pop()
        check(status)
        return status

    def start(self) -> None:
        def start_for_task() -> int:
            quick_lib.jm_private_meter_set_task(self._handle, c_size_t(_current_task()))
            return int(lib.jm_meter_start(self._handle))

        if self._synchronises:
            _native.run_hook()
        self._use(start_for_task)

    def stop(self, label: object = None) -> None:
        """Never waits for a sensor. A kept cycle carries `label`, such as the step's number."""
        try:
            if self._synchronises:
                _native.run_hook()
        finally:
            self._use(lambda: lib.jm_meter_stop(self._handle))
            if self._keeps_cycles:
                self._labels.append((self._stopped, label))
                self._stopped += 1
        if self._on_cycle:
            self.poll()

    def poll(self) -> list[Cycle]:
        """The kept cycles whose figures have become known since the last call. Never waits."""
        self._require_keeping()
        cycles, polled = [], CCycle()
        while self._use(lambda: quick_lib.jm_meter_poll(self._handle, byref(polled))):
            while self._labels[0][0] < polled.number:
                self._labels.popleft()
            label = self._labels.popleft()[1]
            reading = reading_from_c(polled.reading, self.unit)
            cycles.append(Cycle(polled.number, label, known(polled.seconds), reading))
            if self._on_cycle:
                self._on_cycle(cycles[-1])
        return cycles

    def flush(self) -> list[Cycle]:
        """As poll(), but it first waits until the figures of all finished cycles are known."""
        self._require_keeping()
        self._use(lambda: lib.jm_meter_flush(self._handle))
        return self.poll()

    def _require_keeping(self) -> None:
        if not self._keeps_cycles:
            raise Error("the meter keeps no cycles: open it with keep_cycles=True", errno.EINVAL)

    @property
    def is_active(self) -> bool:
        return self._use(lambda: lib.jm_meter_is_active(self._handle)) == 1

    def read(self) -> Reading:
        """The last finished cycle. It may wait for the sensor to catch up."""
        reading = CReading()
        self._use(lambda: lib.jm_meter_read(self._handle, byref(reading)))
        return reading_from_c(reading, self.unit)

    async def read_async(self) -> Reading:
        """As read(), but other tasks run meanwhile."""
        import asyncio

        return await asyncio.to_thread(self.read)

    def stats(self) -> Stats:
        stats = CStats()
        self._use(lambda: lib.jm_meter_stats(self._handle, byref(stats)))
        figures = {f.name: known(getattr(stats, f.name)) for f in dataclasses.fields(Stats)[1:-1]}
        return Stats(count=stats.count, flags=bit_names(stats.flags, FLAGS), **figures)

    def add(self, value: float) -> None:
        """Count a cycle that was measured elsewhere."""
        self._use(lambda: lib.jm_meter_add(self._handle, c_double(value)))

    def merge(self, other: Meter) -> None:
        """Add the finished cycles of another meter."""
        self._use(lambda: other._use(lambda: lib.jm_meter_merge(self._handle, other._handle)))

    def reset(self) -> None:
        self._use(lambda: lib.jm_meter_reset(self._handle))
        self._labels.clear()
        self._stopped = 0

    def close(self) -> None:
        """Optional: the garbage collector does it otherwise. `on_cycle` first gets the rest."""

        def release() -> int:
            self._close()
            return 0

        if self._close.alive:
            try:
                if self._on_cycle:
                    self.flush()
            finally:
                self._use(release)

    def __enter__(self) -> Meter:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def _current_task() -> int:
    """A number for the running task of asyncio, or 0 outside any."""
    asyncio = sys.modules.get("asyncio")
    try:
        task = asyncio and asyncio.current_task()
    except (RuntimeError, AttributeError):  # no loop runs, or another thread is importing asyncio
        return 0
    return id(task) if task else 0


def _guard(function: Callable[[], float], raised: list[BaseException]) -> Callable[[object], float]:
    """ctypes would print an exception and go on, so it is kept for the caller."""

    def guarded(_: object) -> float:
        try:
            return float(function())
        except BaseException as exception:
            raised.append(exception)
            return math.nan

    return guarded
