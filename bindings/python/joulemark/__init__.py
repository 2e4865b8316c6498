"""The time and energy of Python code and the GPU work that it starts, with their uncertainty."""

from . import _compiler
from ._bench import BenchResult, bench
from ._energy import Energy
from ._library import Error, NoSensorError, lib
from ._meter import Cycle, Meter, Stats
from ._native import Region, region, work
from ._notebook import load_ipython_extension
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
    trace_kernels,
)
from ._reading import Reading
from ._results import RegionResult, Result, Row, Sum, Work, load

__version__: str = lib.jm_version().decode()
del lib

_compiler.prepare()

__all__ = [
    "BenchResult",
    "Cycle",
    "Energy",
    "Error",
    "Meter",
    "NoSensorError",
    "Reading",
    "Region",
    "RegionResult",
    "Result",
    "Row",
    "Stats",
    "Sum",
    "Work",
    "add_gauge",
    "bench",
    "finalize",
    "init",
    "load",
    "load_ipython_extension",
    "record_calls",
    "region",
    "report",
    "report_columns",
    "report_every",
    "reset",
    "result",
    "synchronise",
    "thread_channels",
    "trace_kernels",
    "work",
]
