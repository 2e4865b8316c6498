"""Regions for the backward pass.

PyTorch's backward hooks on modules forbid in-place operations and miss outputs such as dicts. So
the hooks go on the nodes of the autograd graph. Nodes are numbered as they are made, which tells
the module that made each.

The regions are spans, because a GPU's nodes run on a thread of their own, and the pass may end on
another.
"""

from __future__ import annotations

import bisect
import functools
import threading
import weakref
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .. import _native
from .._native import Region

Path = tuple[Region, ...]

_HOOKED = "joulemark"  # a key in a node's metadata
_ACCUMULATOR = 2**64 - 1  # the number of a node that adds to .grad, and that outlives the graph


class Recording:
    """Which modules were open, by node number, during one call of an outermost marked module."""

    def __init__(self) -> None:
        self._numbers: list[int] = [0]
        self._paths: list[Path] = [()]
        self._forward_place = _native.follow_place()

    def _add(self, path: Path) -> None:
        self._numbers.append(torch.autograd._get_sequence_nr())
        self._paths.append(path)

    def enter(self, region: Region) -> None:
        above = self._paths[-1]
        self._add((*above, region) if above else (_native.region(f"{region.name} backward"),))

    def leave_to(self, depth: int) -> None:
        self._add(self._paths[-1][:depth])

    def add_hooks(self, outputs: Any) -> None:
        waiting = [getattr(output, "grad_fn", None) for output in tree_leaves(outputs)]
        while waiting:
            node = waiting.pop()
            if node is None or node._sequence_nr() == _ACCUMULATOR or _HOOKED in node.metadata:
                continue
            node.metadata[_HOOKED] = True
            path = self._paths[bisect.bisect_right(self._numbers, node._sequence_nr()) - 1]
            node.register_prehook(functools.partial(_before_node, path, self._forward_place))
            # A node from before the call has no path. Its hook only ends the regions.
            if path:
                node.register_hook(_after_node)
                waiting += [following for following, _ in node.next_functions]


class _Pass:
    """One thread's part of one backward pass."""

    def __init__(self, parent: int) -> None:
        self.parent = parent
        self.spans: list[tuple[Region, int]] = []
        self.depth = 0  # to go back to after the running node

    def move_to(self, path: Path) -> None:
        while tuple(region for region, _ in self.spans) != path[: len(self.spans)]:
            _native.end_span(self.spans.pop()[1])
        for region in path[len(self.spans) :]:
            self.spans.append((region, _native.enter_span(region, self.place())))

    def place(self) -> int:
        return self.spans[-1][1] if self.spans else self.parent


_passes: dict[tuple[int, int], _Pass] = {}


def _key() -> tuple[int, int]:
    return torch._C._current_graph_task_id(), threading.get_ident()


def _end_pass(key: tuple[int, int]) -> None:
    ended = _passes.pop(key, None)
    if ended:
        ended.move_to(())
        if key[1] == threading.get_ident():
            _native.leave_marks(ended.depth)


def _before_node(path: Path, forward_place: list[int], gradients: object) -> None:
    key = _key()
    running = _passes.get(key)
    if running is None:
        # A GPU's thread has no place. The thread that ran the forward pass is then waiting for it.
        running = _passes[key] = _Pass(_native.follow_place()[0] or forward_place[0])
        end = functools.partial(_end_pass, key)
        torch.autograd.Variable._execution_engine.queue_callback(end)
        # A pass that fails drops its callbacks without calling them.
        weakref.finalize(end, _end_pass, key)
    running.move_to(path)
    # Attached, the thread charges the module for the kernels that the node launches.
    running.depth = _native.attach_mark(running.place())
    if not path:
        _native.leave_marks(running.depth)


def _after_node(gradients_in: object, gradients_out: object) -> None:
    running = _passes.get(_key())
    if running:
        _native.leave_marks(running.depth)
