"""Energies by channel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._reading import Reading, reading_from_json, sum_of_known


class Energy(dict[str, Reading]):
    """A reading for "total" and for each channel.

    It also answers to what a meter is called: a kind ("gpu"), CUDA's name for a card ("cuda:0"),
    and sums of those ("cpu+gpu:1"). They count nothing twice.
    """

    def __init__(
        self, readings: Mapping[str, Reading] | Any = (), channels: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(readings)
        self.channels = channels or {}

    def __missing__(self, what: str) -> Reading:
        return sum_of_known(self[name] for name in self._resolve(what))

    def __contains__(self, what: object) -> bool:
        return isinstance(what, str) and self.get(what) is not None

    def get(self, what: str, default: Any = None) -> Any:
        try:
            return self[what]
        except KeyError:
            return default

    def _resolve(self, what: str) -> list[str]:
        names: list[str] = []
        for term in str(what).split("+"):
            found = [name for name in self if self._is_named(name, term.strip())]
            if not found:
                raise KeyError(f"no channel is called {term!r}; there are {', '.join(self)}")
            names += found
        return [name for name in dict.fromkeys(names) if not self._lies_in(name, names)]

    def _is_named(self, name: str, term: str) -> bool:
        channel = self.channels.get(name, {})
        if term == "total":
            return bool(channel.get("in_total"))
        # In a job, a channel is called "node/gpu:0", or "node/gpu:0#2" for a second such one.
        plain = name.rpartition("/")[2].partition("#")[0]
        return term in (name, plain, plain.partition(":")[0], *(channel.get("cuda") or "").split())

    def _lies_in(self, name: str, others: list[str]) -> bool:
        for _ in self.channels:
            name = self.channels.get(name, {}).get("inside") or ""
            if name in others and self[name].value is not None:
                return True
        return False


def energy_from_json(quantities: Mapping[str, Any], channels: Mapping[str, Any]) -> Energy:
    return Energy({name: reading_from_json(q, "J") for name, q in quantities.items()}, channels)
