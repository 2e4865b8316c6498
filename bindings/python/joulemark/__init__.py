"""The time and energy of Python code and the GPU work that it starts, with their uncertainty."""

from ._bench import bench
from ._library import Error, NoSensorError, lib
from ._meter import Meter
from ._native import Region, region
from ._profile import (
    add_gauge,
    finalize,
    init,
    record_calls,
    report,
    report_columns,
    report_every,
    reset,
    result,
    synchronise,
    thread_channels,
)
from ._results import BenchResult, Reading, RegionResult, Result, Stats

__version__: str = lib.jm_version().decode()
del lib

__all__ = [
    "BenchResult",
    "Error",
    "Meter",
    "NoSensorError",
    "Reading",
    "Region",
    "RegionResult",
    "Result",
    "Stats",
    "add_gauge",
    "bench",
    "finalize",
    "init",
    "record_calls",
    "region",
    "report",
    "report_columns",
    "report_every",
    "reset",
    "result",
    "synchronise",
    "thread_channels",
]
