"""The energy of a training loop's steps, for the callbacks. It waits for no sensor and no GPU."""

from __future__ import annotations

import time
import warnings
from collections.abc import Sequence

from ._library import NoSensorError
from ._meter import Cycle, Meter
from ._reading import Reading, sum_of_known


class Steps:
    """Measures windows of whole steps, since one of a second is known far better than a step."""

    def __init__(self, what: str, min_seconds: float) -> None:
        self.joules: Reading | None = None
        self._min_seconds = min_seconds
        self._began: float | None = None
        self._steps = self._tokens = self._last_step = 0
        self._meter: Meter | None = None
        self._has_warned = False
        try:
            self._meter = Meter(what, keep_cycles=True, synchronise=False)
        except NoSensorError as error:
            self._warn(f"no energy will be logged: {error}")

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            warnings.warn(f"joulemark: {message}", stacklevel=1)
        self._has_warned = True

    def begin(self) -> None:
        if self._meter and self._began is None:
            self._meter.start()
            self._began = time.monotonic()

    def end(self, step: int, tokens: int = 0) -> None:
        if self._began is None:
            return
        self._steps, self._tokens, self._last_step = self._steps + 1, self._tokens + tokens, step
        if time.monotonic() - self._began >= self._min_seconds:
            self.pause()
            self.begin()  # at once, because loading the next batch belongs to its step

    def pause(self) -> None:
        """Before something that is not training, such as an evaluation."""
        if self._meter and self._began is not None:
            self._meter.stop((self._last_step, self._steps, self._tokens))
            self._began, self._steps, self._tokens = None, 0, 0

    def take(self, is_last: bool = False) -> list[Cycle]:
        """The windows that have become known. The last call waits for the rest."""
        if not self._meter:
            return []
        if is_last:
            self.pause()
        cycles = self._meter.flush() if is_last else self._meter.poll()
        if is_last:
            self._meter.close()
            self._meter = None
        return [cycle for cycle in cycles if cycle.label[1] > 0]

    def metrics(self, cycles: Sequence[Cycle]) -> dict[str, float]:
        """Counts these windows towards the total, and gives what to log for them together."""
        if not cycles:
            return {}
        self.joules = sum_of_known([*filter(None, [self.joules]), *(c.reading for c in cycles)])
        doubts = {"partial", "gap", "estimated"}.intersection(self.joules.flags)
        if doubts or self.joules.value is None:
            self._warn(f"the logged energy is flagged {', '.join(sorted(doubts)) or 'missing'}")
        known = [cycle for cycle in cycles if cycle.reading.value is not None]
        if not known:
            return {}
        joules = sum_of_known(cycle.reading for cycle in known)
        steps, tokens = (sum(cycle.label[index] for cycle in known) for index in (1, 2))
        figures = {
            "joules": self.joules,
            "joules_per_step": joules / steps,
            **({"joules_per_token": joules / tokens} if tokens else {}),
            "watts": joules / sum(cycle.seconds or 0 for cycle in known),
        }
        logged = {}
        for name, reading in figures.items():
            logged[f"energy/{name}"] = float(reading)
            logged[f"energy/{name}_uncertainty"] = reading.uncertainty or 0.0
        return logged
