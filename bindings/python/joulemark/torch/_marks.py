"""Makes each call of a module a region, through PyTorch's hooks."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import torch

from .. import _native
from .._compiler import tell_of_skipping
from ._backward import Recording
from ._modules import find_modules, uncompiled


class _Thread(threading.local):
    def __init__(self) -> None:
        self.open: list[tuple[_Hooks, int]] = []  # each with the depth to go back to
        self.recording: Recording | None = None
        self.is_paused = False


_thread = _Thread()


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """Meanwhile this thread's calls of marked modules are no regions."""
    was_paused, _thread.is_paused = _thread.is_paused, True
    try:
        yield
    finally:
        _thread.is_paused = was_paused


class _Hooks:
    """A class and not closures, so that a marked model can be copied and pickled."""

    def __init__(self, name: str, backward: bool) -> None:
        self.region = _native.region(name)
        self.backward = backward

    def before(self, module: torch.nn.Module, inputs: object) -> None:
        if torch.compiler.is_compiling():
            tell_of_skipping()
        elif not _thread.is_paused:
            del _thread.open[_native.sweep_marks() :]  # what Ctrl-C has left open
            if not _thread.open:
                is_wanted = self.backward and torch.is_grad_enabled()
                _thread.recording = Recording() if is_wanted else None
            _thread.open.append((self, _native.enter_mark(self.region)))
            if _thread.recording:
                _thread.recording.enter(self.region)

    def after(self, module: torch.nn.Module, inputs: object, outputs: Any) -> None:
        if torch.compiler.is_compiling() or _thread.is_paused:
            return
        if self._close() and not _thread.open and _thread.recording:
            recording, _thread.recording = _thread.recording, None
            recording.add_hooks(outputs)

    def _close(self) -> bool:
        for index in reversed(range(len(_thread.open))):
            hooks, depth = _thread.open[index]
            if hooks is self:
                del _thread.open[index:]
                _native.leave_marks(depth)
                if _thread.recording:
                    _thread.recording.leave_to(index)
                return True
        return False


class Marks:
    """What mark() returns. As a context manager, it removes the marks at the end."""

    def __init__(self) -> None:
        self._handles: list[Any] = []

    def remove(self) -> None:
        while self._handles:
            self._handles.pop().remove()

    def __enter__(self) -> Marks:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


def mark(
    model: torch.nn.Module,
    name: str | None = None,
    *,
    depth: int | None = None,
    backward: bool = True,
) -> Marks:
    """Make each call of the model, and of its modules down to `depth`, a region.

    The model's is called `name`, or after its class. The backward pass gets the same tree under
    "NAME backward". Marking a model again replaces its marks.
    """
    model, marks = uncompiled(model), Marks()
    found = list(find_modules(model, depth))
    _unmark(model)
    for module, _, own_name in found:
        hooks = _Hooks(own_name or name or type(model).__name__, backward)
        # Innermost, so that regions which the user's own hooks open and close nest properly.
        marks._handles += [
            module.register_forward_pre_hook(hooks.before),
            module.register_forward_hook(hooks.after, prepend=True, always_call=True),
        ]
    return marks


def _unmark(model: torch.nn.Module) -> None:
    """A notebook's cell is often run twice, and its first Marks is then gone."""
    for module in model.modules():
        for table in (module._forward_pre_hooks, module._forward_hooks):
            for key, hook in list(table.items()):
                if isinstance(getattr(hook, "__self__", None), _Hooks):
                    del table[key]
                    module._forward_hooks_always_called.pop(key, None)
