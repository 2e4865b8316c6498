"""What the library found, as plain data. A figure that is missing is None, never 0."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._library import CBenchResult, CReading, CStats

_FLAGS = (
    "partial",
    "below-resolution",
    "integrated",
    "gap",
    "shared",
    "estimated",
    "unsynchronised",
)
_BENCH_WARNINGS = ("throttled", "drifted", "not-steady")


def _known(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _names(bits: int, names: Sequence[str]) -> list[str]:
    return [name for bit, name in enumerate(names) if bits >> bit & 1]


@dataclass(frozen=True)
class _Data:
    def to_dict(self) -> dict[str, Any]:
        """Only what json.dumps() can write."""
        return dataclasses.asdict(self)


@dataclass(frozen=True)
class Reading(_Data):
    """A value with the half-width of its 95 % interval."""

    value: float | None
    uncertainty: float | None
    flags: list[str]
    reason: str | None = None


@dataclass(frozen=True)
class Stats(_Data):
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
class BenchResult(_Data):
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


@dataclass(frozen=True)
class _Span:
    seconds: Reading
    energy: dict[str, Reading]
    regions: list[RegionResult]
    _document: dict[str, Any] = field(repr=False, compare=False)

    def __getitem__(self, name: str) -> RegionResult:
        """The region of that name directly below."""
        for region in self.regions:
            if region.name == name:
                return region
        raise KeyError(name)

    def __iter__(self) -> Iterator[RegionResult]:
        return iter(self.regions)

    def to_dict(self) -> dict[str, Any]:
        """Everything that the JSON report has."""
        return copy.deepcopy(self._document)


@dataclass(frozen=True)
class RegionResult(_Span):
    """Sums over all calls. Energies are by channel, and always have "total"."""

    name: str
    calls: int
    threads: int
    exclusive_seconds: Reading
    exclusive_energy: dict[str, Reading]
    gauges: dict[str, dict[str, float | None]]


@dataclass(frozen=True)
class Result(_Span):
    """The whole profile."""

    warnings: list[str]


def reading_from_c(reading: CReading) -> Reading:
    return Reading(
        _known(reading.value), _known(reading.uncertainty), _names(reading.flags, _FLAGS)
    )


def stats_from_c(stats: CStats) -> Stats:
    figures = {f.name: _known(getattr(stats, f.name)) for f in dataclasses.fields(Stats)[1:-1]}
    return Stats(count=stats.count, flags=_names(stats.flags, _FLAGS), **figures)


def bench_from_c(result: CBenchResult) -> BenchResult:
    readings = {
        f.name: reading_from_c(getattr(result, f.name))
        for f in dataclasses.fields(BenchResult)
        if f.type == "Reading"
    }
    return BenchResult(
        calls=result.calls,
        converged=bool(result.converged),
        warnings=_names(result.warnings, _BENCH_WARNINGS),
        waveform_resolution=_known(result.waveform_resolution),
        **readings,
    )


def _reading(quantity: Mapping[str, Any]) -> Reading:
    return Reading(
        quantity["value"], quantity["uncertainty"], quantity["flags"], quantity.get("reason")
    )


def _energy(channels: Mapping[str, Any]) -> dict[str, Reading]:
    return {name: _reading(quantity) for name, quantity in channels.items()}


def _region(region: dict[str, Any]) -> RegionResult:
    return RegionResult(
        _reading(region["seconds"]),
        _energy(region["energy"]),
        [_region(child) for child in region["regions"]],
        region,
        name=region["name"],
        calls=region["calls"],
        threads=region["threads"],
        exclusive_seconds=_reading(region["exclusive_seconds"]),
        exclusive_energy=_energy(region["exclusive_energy"]),
        gauges=region.get("gauges", {}),
    )


def result_from_json(document: dict[str, Any]) -> Result:
    regions = [_region(region) for region in document["regions"]]
    return Result(
        _reading(document["seconds"]),
        _energy(document["energy"]),
        regions,
        document,
        document["warnings"],
    )
