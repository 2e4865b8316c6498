"""Marks ranges with the package that is named, and exits with 77 if that is not installed."""

import importlib.util
import sys


def use_nvtx():
    import nvtx

    load = nvtx.start_range("load", domain="data")
    for step in range(3):
        with nvtx.annotate(f"step {step}"), nvtx.annotate("forward", domain="model"):
            pass
    nvtx.end_range(load)


def use_ittapi():
    import ittapi

    load = ittapi.overlapped_task("load", domain="data")
    load.begin()
    for step in range(3):
        with ittapi.task(f"step {step}"), ittapi.task("forward", domain="model"):
            pass
    load.end()


if importlib.util.find_spec(sys.argv[1]) is None:
    sys.exit(77)
{"nvtx": use_nvtx, "ittapi": use_ittapi}[sys.argv[1]]()
