"""Meters."""

from __future__ import annotations

import errno
import math
import weakref
from collections.abc import Callable
from ctypes import byref, c_double, c_void_p

from . import _native
from ._library import CReading, CStats, Error, Gauge, c_string, check, lib
from ._results import Reading, Stats, reading_from_c, stats_from_c


class Meter:
    """Measures cycles of "time", "cpu-time", "rss", "total", "gpu:0", "cpu+gpu:1" and so on.

    With `gauge`, a function that returns a level, it measures that level's change instead.
    As a context manager it is one cycle. One thread at a time may use it.
    """

    def __init__(
        self, what: str = "total", *, gauge: Callable[[], float] | None = None, unit: str = ""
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
        _native.run_hook()
        self._use(lambda: lib.jm_meter_start(self._handle))

    def stop(self) -> None:
        """Never waits for a sensor."""
        try:
            _native.run_hook()
        finally:
            self._use(lambda: lib.jm_meter_stop(self._handle))

    @property
    def is_active(self) -> bool:
        return self._use(lambda: lib.jm_meter_is_active(self._handle)) == 1

    def read(self) -> Reading:
        """The last finished cycle. It may wait for the sensor to catch up."""
        reading = CReading()
        self._use(lambda: lib.jm_meter_read(self._handle, byref(reading)))
        return reading_from_c(reading)

    def stats(self) -> Stats:
        stats = CStats()
        self._use(lambda: lib.jm_meter_stats(self._handle, byref(stats)))
        return stats_from_c(stats)

    def add(self, value: float) -> None:
        """Count a cycle that was measured elsewhere."""
        self._use(lambda: lib.jm_meter_add(self._handle, c_double(value)))

    def merge(self, other: Meter) -> None:
        """Add the finished cycles of another meter."""
        self._use(lambda: other._use(lambda: lib.jm_meter_merge(self._handle, other._handle)))

    def reset(self) -> None:
        self._use(lambda: lib.jm_meter_reset(self._handle))

    def close(self) -> None:
        """Optional: the garbage collector does it otherwise."""

        def release() -> int:
            self._close()
            return 0

        if self._close.alive:
            self._use(release)

    def __enter__(self) -> Meter:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def _guard(function: Callable[[], float], raised: list[BaseException]) -> Callable[[object], float]:
    """ctypes would print an exception and go on, so it is kept for the caller."""

    def guarded(_: object) -> float:
        try:
            return float(function())
        except BaseException as exception:
            raised.append(exception)
            return math.nan

    return guarded
