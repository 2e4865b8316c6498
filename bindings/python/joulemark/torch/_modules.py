"""The modules of a model that are worth measuring."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import torch


class Found(NamedTuple):
    module: torch.nn.Module
    path: str  # as named_modules() has it, such as "h.0.attn"
    name: str  # the part of that below the nearest module that is called, such as "h.0"


def uncompiled(model: torch.nn.Module) -> torch.nn.Module:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    return getattr(model, "_orig_mod", model)


def find_modules(model: torch.nn.Module, depth: int | None) -> Iterator[Found]:
    """The model, which has depth 0, comes first. Lists of modules and the like are no level."""
    if depth is not None and depth < 0:
        raise ValueError(f"the depth cannot be negative, as {depth} is")
    # For each path, the depth of its children and the path that their names begin after.
    levels: dict[str, tuple[int, str]] = {}
    for path, module in model.named_modules():
        level, prefix = levels[path.rpartition(".")[0]] if path else (0, "")
        is_called = not path or type(module).forward is not torch.nn.Module.forward
        levels[path] = (level + 1, path and path + ".") if is_called else (level, prefix)
        # TorchScript's modules take no hooks.
        is_scripted = isinstance(module, torch.jit.ScriptModule)
        if is_scripted and not path:
            raise TypeError("a TorchScript model takes no hooks: put a region around its call")
        if is_called and not is_scripted and (depth is None or level <= depth):
            yield Found(module, path, path.removeprefix(prefix))
