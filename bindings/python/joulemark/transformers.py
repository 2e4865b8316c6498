"""A callback for Hugging Face's Trainer."""

from __future__ import annotations

import sys
import warnings
from typing import Any

from transformers import DefaultFlowCallback, TrainerCallback

from ._reading import Reading
from ._steps import Steps

__all__ = ["EnergyCallback"]


class EnergyCallback(TrainerCallback):  # type: ignore[misc]
    """Adds the energy of the training steps to the Trainer's logs, without waiting for it.

    Steps are measured in windows of at least `min_seconds`. A log has those that have become known
    since the log before, up to the step `energy/last_step`.
    """

    def __init__(self, meter: str = "total", *, min_seconds: float = 1) -> None:
        self._meter, self._min_seconds = meter, min_seconds
        self._steps: Steps | None = None
        self._tokens_seen = 0

    @property
    def joules(self) -> Reading | None:
        """Of the steps that have been logged."""
        return self._steps.joules if self._steps else None

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._go_before_loggers(sys._getframe(1).f_locals.get("self"))
        self._steps = Steps(self._meter, self._min_seconds) if state.is_world_process_zero else None
        self._tokens_seen = int(state.num_input_tokens_seen)

    def _go_before_loggers(self, handler: Any) -> None:
        """The Trainer calls its loggers before the user's callbacks, and offers no other order.

        Its handler is going through this list, but the callbacks after this one keep their places.
        """
        callbacks = getattr(handler, "callbacks", [])
        if self not in callbacks:
            warnings.warn("joulemark: the energy may reach only state.log_history", stacklevel=1)
            return
        callbacks.remove(self)
        callbacks.insert(
            int(bool(callbacks) and isinstance(callbacks[0], DefaultFlowCallback)), self
        )

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._steps:
            self._steps.begin()

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._steps:
            seen, self._tokens_seen = self._tokens_seen, int(state.num_input_tokens_seen)
            # The count is of all processes, and the meter may not see their devices.
            self._steps.end(
                state.global_step, self._tokens_seen - seen if args.world_size == 1 else 0
            )
            if control.should_evaluate or control.should_save:
                self._steps.pause()

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._steps:
            self._steps.pause()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        is_last = "train_loss" in logs  # the summary
        if not self._steps or not (is_last or "loss" in logs):
            return
        cycles = self._steps.take(is_last)
        metrics = self._steps.metrics(cycles)
        if metrics:
            metrics["energy/last_step"] = cycles[-1].label[0]
        elif is_last and self.joules and self.joules.value is not None:
            metrics["energy/joules"] = self.joules.value
            metrics["energy/joules_uncertainty"] = self.joules.uncertainty or 0.0
        logs.update(metrics)
        # The history has taken its copy already.
        for entry in state.log_history[-1:]:
            entry.update(metrics)
