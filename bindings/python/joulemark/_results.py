"""A result as Python values. A figure that is missing is None, never 0."""

from __future__ import annotations

import copy
import errno
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from . import _tables
from ._energy import Energy, energy_from_json
from ._library import Error
from ._reading import Reading, reading_from_json

_SCHEMA = 1
_LISTS = ("kernels", "kernel_kinds", "functions", "modules", "processes", "groups")

Path = Union[str, tuple[str, ...]]


@dataclass(frozen=True)
class Work:
    """An amount of one unit, with the joules for each one and how many were done a second."""

    amount: float
    joules: Reading
    per_second: Reading


@dataclass(frozen=True)
class Row:
    """A kernel, a function, a process or a group. What does not apply to it is None."""

    name: str
    short_name: str
    seconds: Reading | None
    energy: Energy
    calls: int | None
    samples: int | None
    kind: str | None
    channel: str | None
    module: str | None
    _document: dict[str, Any] = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Everything that the JSON report has."""
        return copy.deepcopy(self._document)

    def __repr__(self) -> str:
        return f"<joulemark.Row {self.short_name!r}: {self.energy['total']}>"


@dataclass(frozen=True)
class Sum:
    """All the regions of one name. One that lies inside another of them counts once."""

    name: str
    paths: list[str] = field(repr=False)
    calls: int
    seconds: Reading
    exclusive_seconds: Reading
    energy: Energy
    exclusive_energy: Energy
    energy_share: Energy
    work: dict[str, float]

    def __repr__(self) -> str:
        return f"<joulemark.Sum {self.name!r}: {_tables.summary(self)}>"


@dataclass(frozen=True, repr=False)
class _Tree:
    seconds: Reading
    energy: Energy
    regions: list[RegionResult]
    _document: dict[str, Any] = field(compare=False)
    _kernels: list[dict[str, Any]] = field(compare=False)

    def get(self, path: Path, default: Any = None) -> Any:
        """As result[path], but with a default."""
        return _find(self, path) or default

    def __getitem__(self, path: Path) -> RegionResult:
        """The region at "step", "step/forward" or ("step", "forward") below this."""
        found = _find(self, path)
        if not found:
            raise KeyError(path)
        return found

    def __contains__(self, path: object) -> bool:
        return _find(self, path) is not None or path in self.regions

    def __iter__(self) -> Iterator[RegionResult]:
        return iter(self.regions)

    def walk(self) -> Iterator[RegionResult]:
        """Every region below this, parents first."""
        waiting = self.regions[::-1]
        while waiting:
            region = waiting.pop()
            yield region
            waiting += region.regions[::-1]

    def by_name(self) -> dict[str, Sum]:
        """For each name, the sum of its regions below this, under whatever parent."""
        named: dict[str, list[RegionResult]] = {}
        for region in self.walk():
            named.setdefault(region.name, []).append(region)
        return {name: _sum(regions) for name, regions in named.items()}

    @property
    def work(self) -> dict[str, float]:
        """Each unit's amount: counted here and below."""
        return {unit: figures.amount for unit, figures in self.per_unit.items()}

    @property
    def per_unit(self) -> dict[str, Work]:
        """The figures for each unit of the work that was counted here and below."""
        return {
            unit: Work(
                figures["amount"],
                reading_from_json(figures["joules"], f"J/{unit}"),
                reading_from_json(figures["per_second"], f"{unit}/s"),
            )
            for unit, figures in self._document.get("per_unit", {}).items()
        }

    @property
    def kernels(self) -> list[Row]:
        """GPU kernels, the most energy first. A region has those that it launched itself."""
        return self._rows("kernels")

    @property
    def energy_above_idle(self) -> Energy:
        """Only for the channels that were seen idle."""
        return energy_from_json(self._document.get("energy_above_idle", {}), self.energy.channels)

    def _rows(self, key: str) -> list[Row]:
        saved = self._kernels if key == "kernels" else self._document.get(key, [])
        rows = [_row(row, self.energy.channels) for row in saved]
        return sorted(
            rows,
            key=lambda row: (row.energy["total"].value or 0, getattr(row.seconds, "value", 0) or 0),
            reverse=True,
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything that the JSON report has."""
        return copy.deepcopy(self._document)

    def to_dataframe(self, rows: str = "regions") -> Any:
        """A pandas table of "regions", of their sums by "names", or of a list such as "kernels"."""
        if rows == "regions":
            itself = [self] if isinstance(self, RegionResult) else []
            return _tables.dataframe([*itself, *self.walk()])
        if rows == "names":
            return _tables.dataframe(self.by_name().values())
        if rows in _LISTS:
            return _tables.dataframe(self._rows(rows))
        raise ValueError(
            f"there is no table of {rows!r}: choose regions, names, {', '.join(_LISTS)}"
        )

    def _repr_html_(self) -> str:
        return _tables.html_of(self)


@dataclass(frozen=True, repr=False)
class RegionResult(_Tree):
    """Sums over all calls. Where regions overlap, only `energy_share` adds up."""

    name: str
    calls: int
    threads: int
    exclusive_seconds: Reading
    exclusive_energy: Energy
    gauges: dict[str, dict[str, float | None]]
    energy_share: Energy = field(default_factory=Energy)
    parents: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return "/".join((*self.parents, self.name))

    def __repr__(self) -> str:
        return f"<joulemark.RegionResult {self.path!r}: {_tables.summary(self)}>"


@dataclass(frozen=True, repr=False)
class Result(_Tree):
    """The whole profile."""

    warnings: list[str]

    @property
    def functions(self) -> list[Row]:
        """What `joulemark profile` sampled, the most energy first."""
        return self._rows("functions")

    @property
    def modules(self) -> list[Row]:
        return self._rows("modules")

    @property
    def kernel_kinds(self) -> list[Row]:
        """The sums of matrix products, attention, copies and so on, for each device."""
        return self._rows("kernel_kinds")

    @property
    def outside_regions(self) -> Row | None:
        """What the regions leave of the whole."""
        saved = self._document.get("outside_regions")
        return _row({"name": "outside regions", **saved}, self.energy.channels) if saved else None

    @property
    def tags(self) -> dict[str, str]:
        return dict(self._document.get("tags", {}))

    @property
    def carbon_grams(self) -> Reading | None:
        """Only if an intensity was given."""
        saved = self._document.get("carbon_grams")
        return reading_from_json(saved, "g") if saved else None

    @property
    def processes(self) -> list[Row]:
        return self._rows("processes")

    @property
    def groups(self) -> list[Row]:
        """Sums of the regions, functions or kernels that the readings cannot tell apart."""
        return self._rows("groups")

    def __repr__(self) -> str:
        return f"<joulemark.Result: {_tables.summary(self)}>"


def _find(tree: _Tree, path: object) -> RegionResult | None:
    """A name may itself hold a slash, so a whole name is tried before its parts."""
    for region in tree.regions:
        if path in (region.name, (region.name,)):
            return region
    for region in tree.regions:
        rest: object = None
        if isinstance(path, tuple) and path[:1] == (region.name,):
            rest = path[1:]
        elif isinstance(path, str) and path.startswith(region.name + "/"):
            rest = path[len(region.name) + 1 :]
        found = rest is not None and _find(region, rest)
        if found:
            return found
    return None


def _union(a: Reading, b: Reading) -> Reading:
    """Two that overlapped other work may have overlapped each other, so the energy while either
    was open lies between the larger one and the sum."""
    total = a + b
    if total.value is None or not ("shared" in a.flags and "shared" in b.flags):
        return total
    half = min(float(a), float(b)) / 2
    return total - Reading(half, half, [])


def _sum_energies(energies: Iterable[Energy]) -> Energy:
    total = Energy()
    for energy in energies:
        total.channels = energy.channels
        for name, reading in energy.items():
            total[name] = _union(total[name], reading) if name in total.keys() else reading  # noqa: SIM118
    return total


def _sum(regions: Sequence[RegionResult]) -> Sum:
    paths = {(*region.parents, region.name) for region in regions}
    outermost = [
        region
        for region in regions
        if not any(region.parents[:depth] in paths for depth in range(1, len(region.parents) + 1))
    ]
    work: dict[str, float] = {}
    for region in outermost:
        for unit, amount in region.work.items():
            work[unit] = work.get(unit, 0) + amount
    no_time = Reading(0.0, 0.0, [], unit="s")
    return Sum(
        name=regions[0].name,
        paths=[region.path for region in regions],
        calls=sum(region.calls for region in regions),
        seconds=sum((region.seconds for region in outermost), no_time),
        exclusive_seconds=sum((region.exclusive_seconds for region in regions), no_time),
        energy=_sum_energies(region.energy for region in outermost),
        exclusive_energy=_sum_energies(region.exclusive_energy for region in regions),
        energy_share=_sum_energies(region.energy_share for region in outermost),
        work=work,
    )


def _row(row: dict[str, Any], channels: Mapping[str, Any]) -> Row:
    seconds = row.get("seconds") or row.get("cpu_seconds")
    name: Any = " + ".join(row["names"]) if "names" in row else row.get("name", row.get("kind"))
    return Row(
        row.get("demangled") or name,
        row.get("short_name") or name,
        reading_from_json(seconds, "s") if seconds else None,
        energy_from_json(row["energy"], channels),
        _document=row,
        **{key: row.get(key) for key in ("calls", "samples", "kind", "channel", "module")},
    )


def _region(
    region: dict[str, Any],
    parents: tuple[str, ...],
    channels: Mapping[str, Any],
    launches: Iterator[list[dict[str, Any]]],
) -> RegionResult:
    """`launches` gives each region's kernels, in the order in which the file lists the regions."""
    kernels, path = next(launches), (*parents, region["name"])
    return RegionResult(
        reading_from_json(region["seconds"], "s"),
        energy_from_json(region["energy"], channels),
        [_region(child, path, channels, launches) for child in region["regions"]],
        region,
        kernels,
        name=region["name"],
        calls=region["calls"],
        threads=region["threads"],
        exclusive_seconds=reading_from_json(region["exclusive_seconds"], "s"),
        exclusive_energy=energy_from_json(region["exclusive_energy"], channels),
        gauges=region.get("gauges", {}),
        energy_share=energy_from_json(region["energy_share"], channels),
        parents=parents,
    )


def result_from_json(document: dict[str, Any]) -> Result:
    channels, kernels = document["channels"], document.get("kernels", [])
    by_region: dict[int | None, list[dict[str, Any]]] = {}
    for launch in document.get("launches", []):
        by_region.setdefault(launch["region"], []).append({**kernels[launch["kernel"]], **launch})
    launches = (by_region.get(number, []) for number in itertools.count())
    return Result(
        reading_from_json(document["seconds"], "s"),
        energy_from_json(document["energy"], channels),
        [_region(region, (), channels, launches) for region in document["regions"]],
        document,
        kernels,
        document["warnings"],
    )


def load(path: str | os.PathLike[str]) -> Result:
    """A result that report() or the joulemark command saved as .json."""
    with open(path, "rb") as file:
        saved = file.read()
    try:
        document = json.loads(saved)
        if document["schema"] == _SCHEMA:
            return result_from_json(document)
        cause = f"it has schema {document['schema']}, and this release reads schema {_SCHEMA}"
    except ValueError as error:
        cause = f"it is not JSON ({error}). Only a result that was saved as .json can be loaded"
    except KeyError as error:
        cause = f"it is not a joulemark result, since it lacks the key {error}"
    except (TypeError, AttributeError, IndexError):
        cause = "it is JSON, but not a joulemark result"
    raise Error(f"cannot load {os.fsdecode(path)}: {cause}", errno.EINVAL)
