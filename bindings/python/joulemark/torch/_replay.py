"""Each layer's energy, from calling it over and over on the inputs that it really had."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .._bench import bench
from ._capture import Shape, capture
from ._layers import Cost, Layers, add_up
from ._marks import paused
from ._modules import find_modules, uncompiled
from ._state import copy_with, duplicate, preserved, tensors_of

# bench() waits for the GPU after each piece of work. Calls go in batches of this length, so that
# the wait, some tens of microseconds, is about 1 % of it.
_BATCH_SECONDS = 0.004
_MOST_COPIED_BYTES = 1 << 28  # for one batch's own arguments


def bench_layers(
    model: torch.nn.Module,
    inputs: Any,
    *,
    depth: int | None = None,
    backward: bool = False,
    meter: str | None = None,
    target: float = 0.02,
    max_seconds: float = 10,
) -> Layers:
    """The time and energy of the model and each of its modules, down to `depth`.

    `inputs` is a tensor, a tuple or a dict of the model's arguments, or a function that runs it.
    Each distinct shape of call is replayed until it is known to `target`, or for `max_seconds`.
    Weights, buffers, gradients and the random state are left as they were.
    """
    compiled, model = model, uncompiled(model)
    if compiled is not model:
        raise ValueError(
            "a compiled model has no separate layers: give the original one, or measure the "
            "compiled call with joulemark.bench()"
        )
    modules = list(find_modules(model, depth))
    measure = functools.partial(bench, meter=meter, target=target, max_seconds=max_seconds)
    with preserved(model), paused():
        called = capture(modules, inputs if callable(inputs) else _runner(model, inputs))
        shapes = list(dict.fromkeys(shape for calls in called for shape in calls.shapes))
        if not shapes:
            raise ValueError("the function did not call the model or any of its modules")
        if backward and not any(shape.modes.has_gradients for shape in shapes):
            raise ValueError("backward=True needs gradients, but the model ran without them")
        forwards, backwards = {}, {}
        for shape in shapes:
            for module, is_training in shape.training:
                module.training = is_training
            with shape.modes.restored():
                forwards[shape] = _replay_forward(shape, measure)
                differentiate = _backward_of(shape) if backward else None
            if differentiate:
                backwards[shape] = _replay(shape, differentiate, measure)
    return add_up(type(model).__name__, called, forwards, backwards if backward else None)


def _runner(model: torch.nn.Module, inputs: Any) -> Callable[[], object]:
    if isinstance(inputs, Mapping):
        return functools.partial(model, **copy_with(dict(inputs), _own))
    arguments = inputs if isinstance(inputs, tuple) else (inputs,)
    return functools.partial(model, *copy_with(arguments, _own))


def _own(tensor: torch.Tensor) -> torch.Tensor:
    """A copy that may be changed in place, which a leaf of the graph may not."""
    twin = duplicate(tensor)
    if not twin.requires_grad:
        return twin
    with torch.inference_mode(False):
        return _Identity.apply(twin)


class _Identity(torch.autograd.Function):  # type: ignore[misc]
    """Unlike clone(), it keeps the strides."""

    @staticmethod
    def forward(context: Any, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.data

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> torch.Tensor:
        return gradients[0]


def _call(shape: Shape, arguments: Any) -> Any:
    """The module's own hooks ran before the arguments were captured."""
    return shape.module.forward(*arguments[0], **arguments[1])


def _replay_forward(shape: Shape, measure: Callable[..., Any]) -> Cost:
    twins: dict[int, torch.Tensor] = {}
    trial = copy_with(shape.arguments, lambda tensor: twins.setdefault(id(tensor), _own(tensor)))
    before = tensors_of(trial)
    versions = {key: twin._version for key, twin in twins.items()}
    _call(shape, trial)
    changed = {key for key, twin in twins.items() if twin._version != versions[key]}
    if not changed and list(map(id, before)) == list(map(id, tensors_of(trial))):
        return _replay(shape, lambda: _call(shape, trial), measure)

    # It works in place or adds to a cache, so every call needs arguments of its own.
    size = sum(twins[key].numel() * twins[key].element_size() for key in changed)
    unused: list[Any] = []

    def prepare(count: int) -> None:
        unused[:] = [
            copy_with(shape.arguments, lambda t: _own(t) if id(t) in changed else t)
            for _ in range(count)
        ]

    most = max(1, _MOST_COPIED_BYTES // max(1, size))
    return _replay(shape, lambda: _call(shape, unused.pop()), measure, prepare, most)


def _backward_of(shape: Shape) -> Callable[[], object] | None:
    """None if nothing in it needs a gradient. The gradients are returned, not added to .grad."""
    leaves = [parameter for parameter in shape.module.parameters() if parameter.requires_grad]

    def track(tensor: torch.Tensor) -> torch.Tensor:
        twin = duplicate(tensor)
        if not (twin.requires_grad and shape.modes.has_gradients):
            return twin
        leaves.append(twin)
        return _Identity.apply(twin)

    returned = tree_leaves(_call(shape, copy_with(shape.arguments, track)))
    outputs = [output for output in returned if getattr(output, "grad_fn", None) is not None]
    if not (outputs and leaves):
        return None
    # Random, since power depends on the data.
    seeds = [torch.randn_like(output) for output in outputs]
    return lambda: torch.autograd.grad(outputs, leaves, seeds, retain_graph=True, allow_unused=True)


def _replay(
    shape: Shape,
    call: Callable[[], object],
    measure: Callable[..., Any],
    prepare: Callable[[int], None] | None = None,
    most: int = 1 << 16,
) -> Cost:
    tensors = [*shape.module.parameters(), *tensors_of(shape.arguments)]
    devices = {tensor.device for tensor in tensors if tensor.device.type not in ("cpu", "meta")}

    def wait() -> None:
        for device in devices:
            getattr(torch, device.type).synchronize(device)

    def reset() -> None:
        if prepare:
            prepare(count)
        wait()

    def work() -> None:
        for _ in range(count):
            call()
        wait()

    def time_batch() -> float:
        reset()
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    count = 1
    while count < most and (took := min(time_batch(), time_batch())) < _BATCH_SECONDS:
        count = min(most, math.ceil(1.1 * count * _BATCH_SECONDS / took))
    result = measure(work, reset=reset if prepare else None)
    return Cost(result.seconds / count, result.joules / count, result.converged, result.warnings)
