"""A callback for Lightning."""

from __future__ import annotations

import importlib
import importlib.util
from typing import Any

from ._reading import Reading
from ._steps import Steps

__all__ = ["EnergyCallback"]

# Lightning comes under two names, and the Trainer of each accepts only its own callbacks.
_BASES: list[Any] = [
    importlib.import_module(name).Callback
    for name in ("lightning.pytorch", "pytorch_lightning")
    if importlib.util.find_spec(name.partition(".")[0])
]
if not _BASES:
    raise ImportError("joulemark.lightning needs Lightning: pip install lightning")


class EnergyCallback(*_BASES):  # type: ignore[misc]
    """Sends the energy of the training steps to the Trainer's loggers, without waiting for it.

    Steps are measured in windows of at least `min_seconds`. Each is logged once it is known, at the
    step with which it ended.
    """

    def __init__(self, meter: str = "total", *, min_seconds: float = 1) -> None:
        self._meter, self._min_seconds = meter, min_seconds
        self._steps: Steps | None = None

    @property
    def joules(self) -> Reading | None:
        """Of the steps that have been logged."""
        return self._steps.joules if self._steps else None

    def _log(self, trainer: Any, is_last: bool) -> None:
        if not self._steps:
            return
        for cycle in self._steps.take(is_last):
            metrics = self._steps.metrics([cycle])
            for logger in trainer.loggers if metrics else []:
                logger.log_metrics(metrics, step=cycle.label[0])

    def on_train_start(self, trainer: Any, module: Any) -> None:
        self._steps = Steps(self._meter, self._min_seconds) if trainer.is_global_zero else None

    def on_train_batch_start(self, trainer: Any, *args: Any, **kwargs: Any) -> None:
        if self._steps:
            self._steps.begin()

    def on_train_batch_end(self, trainer: Any, *args: Any, **kwargs: Any) -> None:
        if self._steps:
            # The number that Lightning's own metrics are logged at.
            loop = trainer.fit_loop.epoch_loop
            self._steps.end(getattr(loop, "_batches_that_stepped", trainer.global_step))
        self._log(trainer, is_last=False)

    def on_validation_start(self, trainer: Any, module: Any) -> None:
        if self._steps:
            self._steps.pause()

    on_train_epoch_end = on_validation_start

    def on_train_end(self, trainer: Any, module: Any) -> None:
        self._log(trainer, is_last=True)

    def on_exception(self, trainer: Any, module: Any, exception: BaseException) -> None:
        self._log(trainer, is_last=True)
