"""Benchmarks of a function."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass

from . import _native
from ._library import CBenchOptions, CBenchResult, c_string
from ._reading import Data, Reading, bit_names, known, reading_from_c

_WARNINGS = ("throttled", "drifted", "not-steady")


@dataclass(frozen=True)
class BenchResult(Data):
    """Figures per call."""

    seconds: Reading
    joules: Reading
    watts: Reading
    joules_above_idle: Reading
    watts_above_idle: Reading
    idle_watts: Reading
    calls: int
    converged: bool
    warnings: list[str]
    waveform_resolution: float | None


def bench(
    work: Callable[[], object],
    *,
    reset: Callable[[], object] | None = None,
    meter: str | None = None,
    max_seconds: float = 0,
    target: float = 0,
    warmup_seconds: float = 0,
    steady_seconds: float = 0,
    waveform_path: str | os.PathLike[str] | None = None,
) -> BenchResult:
    """Call `work` over and over, until its time and energy are known or time is up.

    The options are those of jm_bench(), and 0 means the default. An exception ends it at once.
    """
    options = CBenchOptions(
        size=ctypes.sizeof(CBenchOptions),
        meter=c_string(meter),
        max_seconds=max_seconds,
        waveform_path=c_string(waveform_path),
        target=target,
        warmup_seconds=warmup_seconds,
        steady_seconds=steady_seconds,
    )
    result = CBenchResult()
    _native.bench(work, reset, ctypes.addressof(options), ctypes.addressof(result))
    return BenchResult(
        reading_from_c(result.seconds, "s"),
        reading_from_c(result.joules, "J"),
        reading_from_c(result.watts, "W"),
        reading_from_c(result.joules_above_idle, "J"),
        reading_from_c(result.watts_above_idle, "W"),
        reading_from_c(result.idle_watts, "W"),
        result.calls,
        bool(result.converged),
        bit_names(result.warnings, _WARNINGS),
        known(result.waveform_resolution),
    )
