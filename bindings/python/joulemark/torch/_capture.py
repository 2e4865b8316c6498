"""Runs a model once, and keeps the arguments of each distinct call of its modules."""

from __future__ import annotations

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from ._modules import Found
from ._state import copy_with, duplicate, tensors_of

# Such an attribute tells equal blocks apart without changing their work.
_POSITION = re.compile(r"_?(layer|block)_?(idx|id|index|number)")
_SIMPLE = (bool, int, float, str, type(None), torch.dtype, torch.device)


@dataclass(frozen=True)
class Modes:
    has_gradients: bool
    is_inference: bool
    casts: tuple[tuple[str, torch.dtype], ...]

    @staticmethod
    def now() -> Modes:
        kinds = [kind for kind in ("cpu", "cuda", "xpu") if torch.is_autocast_enabled(kind)]
        casts = tuple((kind, torch.get_autocast_dtype(kind)) for kind in kinds)
        return Modes(torch.is_grad_enabled(), torch.is_inference_mode_enabled(), casts)

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(torch.inference_mode(self.is_inference))
            stack.enter_context(torch.set_grad_enabled(self.has_gradients))
            for kind, dtype in self.casts:
                # A real step casts each weight once, so each replay must too.
                stack.enter_context(torch.autocast(kind, dtype, cache_enabled=False))
            yield


@dataclass(eq=False)
class Shape:
    """The first of all the calls that do the same work."""

    module: torch.nn.Module
    path: str
    arguments: tuple[tuple[Any, ...], dict[str, Any]]
    modes: Modes
    training: list[tuple[torch.nn.Module, bool]]


@dataclass
class Calls:
    """All the calls of one module."""

    found: Found
    depth: int
    shapes: Counter[Shape] = field(default_factory=Counter)
    inner: Counter[Shape] = field(default_factory=Counter)  # made directly by these


def _describe(value: object) -> object:
    """A key that is equal for values which cause the same work."""
    if isinstance(value, torch.Tensor):
        strides = value.stride() if value.layout == torch.strided else value.layout
        return value.shape, strides, value.dtype, value.device, value.requires_grad
    if isinstance(value, _SIMPLE):
        return type(value), value
    if isinstance(value, (tuple, list)):
        return tuple(map(_describe, value))
    if isinstance(value, dict):
        return tuple((key, _describe(item)) for key, item in value.items())
    # A set, because a cache fills layer by layer, while each layer uses only its own part.
    name = getattr(value, "__qualname__", None)
    return type(value), name, frozenset(map(_describe, tensors_of(value)))


def _describe_module(module: torch.nn.Module) -> object:
    return tuple(
        (
            type(part),
            _describe([*part.parameters(False), *part.buffers(False)]),
            _describe(
                {
                    key: value
                    for key, value in vars(part).items()
                    if not (key.startswith("_") and isinstance(value, (dict, set)))
                    and not _POSITION.fullmatch(key)
                }
            ),
        )
        for part in module.modules()
    )


def capture(modules: list[Found], run: Callable[[], object]) -> list[Calls]:
    """The modules that `run` calls, in the order of their first calls."""
    shapes: dict[object, Shape] = {}
    called: dict[str, Calls] = {}
    running: list[Calls] = []

    def before(found: Found, module: torch.nn.Module, args: Any, kwargs: Any) -> None:
        modes = Modes.now()
        key = _describe_module(module), _describe((args, kwargs)), modes
        if key not in shapes:
            training = [(part, part.training) for part in module.modules()]
            arguments = copy_with((args, kwargs), duplicate)
            shapes[key] = Shape(module, found.path, arguments, modes, training)
        calls = called.setdefault(found.path, Calls(found, len(running)))
        calls.shapes[shapes[key]] += 1
        if running:
            running[-1].inner[shapes[key]] += 1
        running.append(calls)

    def after(module: torch.nn.Module, args: Any, outputs: Any) -> None:
        if running and running[-1].found.module is module:
            running.pop()

    with contextlib.ExitStack() as stack:
        for found in modules:
            hook = functools.partial(before, found)
            stack.enter_context(found.module.register_forward_pre_hook(hook, with_kwargs=True))
            stack.enter_context(found.module.register_forward_hook(after, always_call=True))
        run()
    return list(called.values())
