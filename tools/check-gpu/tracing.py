"""The second half of `make check-gpu`: the tracing of kernels, on a real card.

Usage: tracing.py BUILD PROGRAM DIRECTORY, where PROGRAM is built from tracing.cu. The results stay
in DIRECTORY. Exits with 1 if a check fails.
"""

from __future__ import annotations

import importlib.util
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Verdicts = Iterator[tuple[bool, str]]

TORCH_PROGRAM = str(Path(__file__).with_name("torch_kernels.py"))


class Runner:
    def __init__(self, build: str, program: str, directory: str) -> None:
        self.command = str(Path(build) / "joulemark")
        self.program = program
        self.directory = Path(directory)
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(Path(build) / "python"),
            "JOULEMARK_ADAPTERS": str(Path(build).resolve()),
        }
        self.directory.mkdir(parents=True, exist_ok=True)

    def run(self, *words: str, **variables: str) -> str:
        environment = {**self.environment, **variables}
        return subprocess.run(
            words, env=environment, check=True, text=True, stdout=subprocess.PIPE
        ).stdout

    def load(self, name: str) -> Json:
        result: Json = json.loads((self.directory / f"{name}.json").read_text())
        return result

    def profile(self, name: str, *words: str, **variables: str) -> tuple[Json, str]:
        """The result, and what the program printed."""
        options = ["--by", "kernels,ranges", "-q", "-o", str(self.directory / f"{name}.json")]
        options += ["-o", str(self.directory / f"{name}.trace.json")]
        printed = self.run(self.command, "profile", *options, "--", *words, **variables)
        return self.load(name), printed


def calls(result: Json, path: str | None = None) -> int:
    """Of all kernels, or of those that a region launched."""
    rows = result.get("launches" if path else "kernels", [])
    return sum(row["calls"] for row in rows if not path or row["path"] == path)


def has_gap(result: Json) -> bool:
    return any(warning.startswith("gap:") for warning in result["warnings"])


def check_counts(runner: Runner) -> Verdicts:
    for name, path, count, what in [
        ("ahead", "ahead", 1000, "kernels that ran long after their region, up to the exit"),
        ("reset", "ahead", 1000, "kernels before cudaDeviceReset()"),
        ("graph", "graph", 1000, "nodes of a graph"),
        ("copies", "copies", 3, "copies"),
    ]:
        result, _ = runner.profile(name, runner.program, name)
        found = calls(result, path)
        yield (
            found == count and not has_gap(result),
            f"{found} of {count} {what} are charged to it.",
        )
    runner.run(runner.program, "linked", JOULEMARK_OUTPUT=str(runner.directory / "linked.json"))
    found = calls(runner.load("linked"), "ahead")
    yield found == 1000, f"jm_trace_kernels() gives {found} of 1000 kernels."


def check_lateness(runner: Runner) -> Verdicts:
    for wait in (0, 100, 300, 1000):
        result, _ = runner.profile("_exit", runner.program, "_exit", str(wait))
        if calls(result) == 1000:
            break
    yield (
        calls(result) == 1000 and wait <= 300,
        f"{calls(result)} of 1000 records outlast an _exit() {wait} ms after them (within 300 ms).",
    )


def check_devices(runner: Runner) -> Verdicts:
    """Each card in turn is the program's device 0, while the command sees them all."""
    listing = runner.run("nvidia-smi", "--query-gpu=index,uuid", "--format=csv,noheader")
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if not listing.strip():
        yield False, "nvidia-smi lists no card."
    for index, uuid in (line.split(", ") for line in listing.splitlines()):
        if allowed is None or {index, uuid} & set(allowed.split(",")):
            result, _ = runner.profile(
                "device", "env", f"CUDA_VISIBLE_DEVICES={uuid}", runner.program, "ahead"
            )
            channels = sorted({row["channel"] for row in result.get("kernels", []) if row["calls"]})
            yield channels == [f"gpu:{index}"], f"The kernels of card {index} are on {channels}."


def check_stamps(runner: Runner) -> Verdicts:
    """A kernel cannot begin before its launch, or end after the wait for it."""
    runner.profile("bracket", runner.program, "bracket")
    events = [event for event in runner.load("bracket.trace")["traceEvents"] if event["ph"] == "X"]
    outer, inner = (
        sorted(
            (event["ts"], event["ts"] + event["dur"]) for event in events if event["name"] == name
        )
        for name in ("bracket", "spin")
    )
    if not inner or len(outer) != len(inner):
        yield False, f"The trace has {len(inner)} kernels for {len(outer)} calls."
        return
    leads = [kernel[0] - call[0] for call, kernel in zip(outer, inner)]
    lags = [call[1] - kernel[1] for call, kernel in zip(outer, inner)]
    error = max(0, -min(leads), -min(lags))
    yield (
        error < 100,
        (
            f"Stamps lie up to {error:.0f} µs outside their launch and wait (within 100 µs). "
            f"A kernel begins {statistics.median(leads):.0f} µs after the one, and ends "
            f"{statistics.median(lags):.0f} µs before the other."
        ),
    )


def check_cost(runner: Runner) -> Verdicts:
    plain = 1e6 * float(runner.run(runner.program, "cost"))
    result, printed = runner.profile("cost", runner.program, "cost")
    traced = 1e6 * float(printed)
    yield (
        traced - plain < 5 and calls(result) == 100_000,
        (
            f"A launch takes {plain:.2f} µs, and {traced:.2f} µs when traced (within 5 µs more). "
            f"{calls(result)} of 100000 are reported."
        ),
    )


def check_torch(runner: Runner) -> Verdicts:
    if not importlib.util.find_spec("torch"):
        print(f"skipped: {sys.executable} has no PyTorch")
        return
    result, _ = runner.profile("beside", sys.executable, TORCH_PROGRAM, "beside")
    has_advice = any("--marks TRACE" in warning for warning in result["warnings"])
    yield (
        has_advice or (calls(result) >= 300 and not has_gap(result)),
        (
            f"Beside torch.profiler it {'stands down' if has_advice else 'goes on'}, "
            f"with {calls(result)} kernels."
        ),
    )
    alone = json.loads(runner.run(sys.executable, TORCH_PROGRAM, "alone"))
    result, _ = runner.profile("mixed", sys.executable, TORCH_PROGRAM, "mixed")
    for region in result["regions"]:
        rows = [row for row in result["launches"] if row["path"] == region["name"]]
        mixed = sum(row["energy"]["total"]["value"] for row in rows) / region["calls"]
        width = sum(row["energy"]["total"]["uncertainty"] for row in rows) / region["calls"]
        value, uncertainty = alone[region["name"]]
        # A card that does one thing for seconds settles at another clock and temperature.
        yield (
            abs(mixed - value) <= width + uncertainty + 0.1 * value,
            (
                f"{region['name']} takes {1e3 * mixed:.1f} ± {1e3 * width:.1f} mJ in a mixed "
                f"loop, and {1e3 * value:.1f} ± {1e3 * uncertainty:.1f} mJ alone "
                "(within their ± and 10 %)."
            ),
        )


def main() -> int:
    runner = Runner(*sys.argv[1:])
    has_failed = False
    for check in (
        check_counts,
        check_lateness,
        check_devices,
        check_stamps,
        check_cost,
        check_torch,
    ):
        try:
            verdicts = list(check(runner))
        except (OSError, KeyError, TypeError, subprocess.CalledProcessError) as error:
            verdicts = [(False, f"{check.__name__} could not be made: {error!r}")]
        for has_passed, sentence in verdicts:
            print("PASS" if has_passed else "FAIL", "", sentence, flush=True)
            has_failed |= not has_passed
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
