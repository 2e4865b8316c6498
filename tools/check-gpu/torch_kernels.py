"""PyTorch's side of tracing.py: operations `alone`, `mixed` in a loop, or `beside` its profiler."""

from __future__ import annotations

import json
import random
import sys
import time
from collections.abc import Callable

import torch

Operations = dict[str, Callable[[], object]]

MIXED_SECONDS = 30


def make_operations() -> Operations:
    """One is bound by arithmetic, one by memory, and one leaves most of the chip idle."""
    square = torch.randn(4096, 4096, device="cuda", dtype=torch.float16)
    long = torch.randn(1 << 26, device="cuda")
    narrow = torch.randn(1 << 16, 4, device="cuda")
    operations: Operations = {
        "product": lambda: square @ square,
        "sum": lambda: long + long,
        "scan": lambda: narrow.cumsum(0),
    }
    for operation in operations.values():
        operation()
    torch.cuda.synchronize()
    return operations


def measure_alone(operations: Operations) -> None:
    import joulemark

    figures = {}
    for name, operation in operations.items():
        joules = joulemark.bench(operation, meter="gpu", max_seconds=10).joules
        figures[name] = [joules.value, joules.uncertainty]
    print(json.dumps(figures))


def mix(operations: Operations) -> None:
    """In turns of random length, most of which are far shorter than the sensor's update."""
    chance = random.Random(1)
    end = time.monotonic() + MIXED_SECONDS
    while time.monotonic() < end:
        name = chance.choice(list(operations))
        for _ in range(chance.randint(1, 40)):
            with torch.cuda.nvtx.range(name):
                operations[name]()
    torch.cuda.synchronize()


def run_beside_profiler(operations: Operations) -> None:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        for _ in range(300):
            operations["sum"]()
        torch.cuda.synchronize()
        time.sleep(0.5)


if __name__ == "__main__":
    {"alone": measure_alone, "mixed": mix, "beside": run_beside_profiler}[sys.argv[1]](
        make_operations()
    )
