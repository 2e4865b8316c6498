"""Copies of what a call of a module may change: its arguments, and the model itself."""

from __future__ import annotations

import contextlib
import copy
import random
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch

_SHARED = (torch.nn.Module, type, types.ModuleType, types.FunctionType, types.MethodType)


def parts_of(value: object) -> list[Any]:
    """The tensors in containers and in other objects, such as a cache, and the modules there."""
    found, seen, waiting = [], set(), [value]
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, (torch.Tensor, *_SHARED)):
            found.append(part)
            continue
        if isinstance(part, (dict, list, tuple, set)):
            waiting += part.values() if isinstance(part, dict) else part
        waiting += getattr(part, "__dict__", {}).values()
    return found


def tensors_of(value: object) -> list[torch.Tensor]:
    return [part for part in parts_of(value) if isinstance(part, torch.Tensor)]


def copy_with(value: Any, replace: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    """A deep copy that shares modules, and has replace(tensor) for each tensor."""
    known = {id(p): replace(p) if isinstance(p, torch.Tensor) else p for p in parts_of(value)}
    return copy.deepcopy(value, known)


def duplicate(tensor: torch.Tensor) -> torch.Tensor:
    """With the same strides, since those choose the kernel. It is no inference tensor."""
    with torch.inference_mode(False), torch.no_grad():
        if tensor.layout != torch.strided or tensor.is_contiguous() or tensor.numel() == 0:
            twin = tensor.detach().clone()
        else:
            size, stride = tensor.shape, tensor.stride()
            extent = 1 + sum((length - 1) * step for length, step in zip(size, stride))
            twin = tensor.detach().as_strided((extent,), (1,)).clone().as_strided(size, stride)
        return twin.detach().requires_grad_(tensor.requires_grad)


@contextlib.contextmanager
def preserved(model: torch.nn.Module) -> Iterator[None]:
    """Puts back weights, buffers, gradients, the modules' attributes and the random state."""
    tensors: dict[int, torch.Tensor] = {}
    containers: list[tuple[Any, Any]] = []
    for module in model.modules():
        # Those hold the parameters, the buffers and the hooks too.
        own = [value for value in vars(module).values() if isinstance(value, (dict, list, set))]
        containers += [(container, copy.copy(container)) for container in (vars(module), *own)]
        held = [*module.parameters(False), *module.buffers(False), *vars(module).values()]
        tensors |= {id(value): value for value in held if isinstance(value, torch.Tensor)}
    if any(torch.nn.parameter.is_lazy(tensor) for tensor in tensors.values()):
        raise ValueError("the model has lazy modules: call it once first, so that they get weights")
    # On the host, since the GPU may have no room for a second model.
    values = [(t, t.detach().to("cpu", copy=True)) for t in tensors.values() if not t.is_meta]
    gradients = [(parameter, parameter.grad) for parameter in model.parameters()]
    with _random_state_preserved({tensor.device for tensor in tensors.values()}):
        try:
            for parameter, _ in gradients:
                parameter.grad = None
            yield
        finally:
            for container, items in containers:
                container.clear()
                (container.extend if isinstance(container, list) else container.update)(items)
            for tensor, value in values:
                _restore(tensor, value)
            for parameter, gradient in gradients:
                parameter.grad = gradient


def _restore(tensor: torch.Tensor, value: torch.Tensor) -> None:
    """Through .data, so that a graph which awaits its backward pass sees no change."""
    with torch.inference_mode(tensor.is_inference()):
        if tensor.shape != value.shape or tensor.layout != torch.strided:
            tensor.data = value.to(tensor.device)
        elif not torch.equal(tensor.detach().cpu(), value):
            tensor.data.copy_(value)


@contextlib.contextmanager
def _random_state_preserved(devices: set[torch.device]) -> Iterator[None]:
    numpy = sys.modules.get("numpy")
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        if numpy:
            stack.callback(numpy.random.set_state, numpy.random.get_state())
        for device in devices:
            if device.type not in ("cpu", "meta"):
                backend = getattr(torch, device.type)
                stack.callback(backend.set_rng_state, backend.get_rng_state(device), device)
        yield
