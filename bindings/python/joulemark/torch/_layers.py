"""What bench_layers() returns."""

from __future__ import annotations

import dataclasses
import html
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._reading import Reading, figure
from .._tables import dataframe_of, with_uncertainty
from ._capture import Calls, Shape


class Cost(NamedTuple):
    """Of one call."""

    seconds: Reading
    joules: Reading
    converged: bool
    warnings: list[str]


@dataclass(frozen=True)
class Layer:
    """A module, with sums over the calls that it had in one run of the model."""

    name: str
    kind: str
    depth: int
    calls: int
    seconds: Reading
    joules: Reading
    exclusive_joules: Reading
    backward_seconds: Reading | None
    backward_joules: Reading | None
    converged: bool
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<joulemark.torch.Layer {self.name!r}: {figure(self.seconds)}, {self.joules}>"


@dataclass(frozen=True)
class Layers:
    """In the order in which they ran, parents first. `replays` counts the benchmarks."""

    layers: list[Layer]
    replays: int

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def __contains__(self, name: object) -> bool:
        return any(name in (layer, layer.name) for layer in self.layers)

    def __getitem__(self, name: str | int) -> Layer:
        """By place, or by the name that named_modules() gives. The model's is its class's."""
        if isinstance(name, int):
            return self.layers[name]
        return {layer.name: layer for layer in self.layers}[name]

    def to_dataframe(self) -> Any:
        records = []
        for layer in self.layers:
            record: dict[str, Any] = {}
            for key in (each.name for each in dataclasses.fields(layer)):
                value = getattr(layer, key)
                if value is not None:
                    is_figure = isinstance(value, Reading)
                    record |= with_uncertainty(key, value) if is_figure else {key: value}
            records.append(record)
        return dataframe_of(records)

    def __str__(self) -> str:
        has_backward = any(layer.backward_joules for layer in self.layers)
        rows = [["layer", "kind", "calls", "time", "energy", *["backward"] * has_backward, ""]]
        for layer in self.layers:
            readings = [layer.seconds, layer.joules, *filter(None, [layer.backward_joules])]
            notes = [
                *layer.joules.flags,
                *layer.warnings,
                *["not converged"] * (not layer.converged),
            ]
            names = ["  " * layer.depth + layer.name, layer.kind, str(layer.calls)]
            rows.append([*names, *map(figure, readings), ", ".join(notes)])
        widths = [max(map(len, column)) for column in zip(*rows)]
        sides = "<<" + ">" * (len(widths) - 3) + "<"
        return "\n".join(
            "  ".join(
                f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths)
            ).rstrip()
            for row in rows
        )

    def __repr__(self) -> str:
        return f"<joulemark.torch.Layers: {len(self)} layers, from {self.replays} replays>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def _total(shapes: Counter[Shape], costs: Mapping[Shape, Cost]) -> tuple[Reading, Reading]:
    seconds, joules = Reading(0.0, 0.0, [], unit="s"), Reading(0.0, 0.0, [], unit="J")
    for shape, count in shapes.items():
        if shape in costs:
            seconds += count * costs[shape].seconds
            joules += count * costs[shape].joules
    return seconds, joules


def _not_negative(reading: Reading) -> Reading:
    """A module and its parts are measured apart, so the parts can come out larger."""
    if reading.value is None or reading.value >= 0:
        return reading
    return Reading(0.0, max(-reading.value, reading.uncertainty or 0), [], unit="J") + 0


def add_up(
    model_name: str,
    called: list[Calls],
    forwards: Mapping[Shape, Cost],
    backwards: Mapping[Shape, Cost] | None,
) -> Layers:
    layers = []
    for calls in called:
        tables = (forwards, backwards or {})
        costs = [table[shape] for table in tables for shape in calls.shapes if shape in table]
        seconds, joules = _total(calls.shapes, forwards)
        back = (None, None) if backwards is None else _total(calls.shapes, backwards)
        layers.append(
            Layer(
                name=calls.found.path or model_name,
                kind=type(calls.found.module).__name__,
                depth=calls.depth,
                calls=sum(calls.shapes.values()),
                seconds=seconds,
                joules=joules,
                exclusive_joules=_not_negative(joules - _total(calls.inner, forwards)[1]),
                backward_seconds=back[0],
                backward_joules=back[1],
                converged=all(cost.converged for cost in costs),
                warnings=sorted({warning for cost in costs for warning in cost.warnings}),
            )
        )
    return Layers(layers, len(forwards) + len(backwards or {}))
