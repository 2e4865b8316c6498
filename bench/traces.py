"""Checks `analyze --marks TRACE` against a known truth, on real traces.

Each kernel's name gets a power at random, and a simulated sensor logs the sum. The traces are read,
nested and charged here too, with no code of the command's. "Misplaced" and "±" are as in
programs.c. The arguments are the command, the folder of traces, and the runs of each case.
"""

from __future__ import annotations

import bisect
import gzip
import itertools
import json
import math
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

IDLE_WATTS, LIMIT_WATTS = 70.0, 700.0
MARGIN = 3.0  # of the log, on each side of the trace
SHORT_GAP = 50e-6  # goes with the kernel after it


@dataclass(frozen=True)
class Event:
    """Times are seconds since the trace's first event."""

    begin: float
    end: float
    name: str
    place: Any  # a thread, or a kernel's device
    correlation: Any = None


@dataclass
class Trace:
    date: float = 0
    kernels: list[Event] = field(default_factory=list)
    ranges: list[Event] = field(default_factory=list)
    launches: list[Event] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return max(event.end for event in self.kernels + self.ranges)


@dataclass(frozen=True)
class Sensor:
    name: str
    model: str
    period: float
    window: float
    counts: bool = False
    scale: float = 1  # of all power, for a card with a lower limit


SENSORS = [
    Sensor("H100 counter", "h100", 0.1, 0.1, counts=True),
    Sensor("H100 instant", "h100", 0.1, 0.025),
    Sensor("V100", "v100", 0.02, 0.01, scale=300 / LIMIT_WATTS),
]


def from_nanoseconds(epoch: int, kernels: Any, ranges: Any, launches: Any) -> Trace:
    first = min(row[0] for row in kernels + ranges)
    return Trace(
        (epoch + first) / 1e9,
        *(
            sorted(
                (Event((a - first) / 1e9, (b - first) / 1e9, *rest) for a, b, *rest in rows),
                key=lambda event: (event.begin, -event.end),
            )
            for rows in (kernels, ranges, launches)
        ),
    )


def read_torch(path: Path) -> Trace:
    document = json.loads(gzip.decompress(path.read_bytes()))
    rows: tuple[list[Any], ...] = ([], [], [])
    categories = (
        "kernel|(gpu_)?mem(cpy|set)",
        "cpu_op|user_annotation|operator",
        "cuda_.*|runtime",
    )
    for event in document["traceEvents"]:
        for kept, category in zip(rows, categories):
            if event["ph"] == "X" and re.fullmatch(category, event.get("cat", "").lower()):
                begin, args = round(1000 * event["ts"]), event.get("args", {})
                place = args["device"] if kept is rows[0] else str(event["tid"])
                end = begin + round(1000 * event["dur"])
                kept.append((begin, end, event["name"], place, args.get("correlation")))
    return from_nanoseconds(document.get("baseTimeNanoseconds", 0), *rows)


def read_nsight(path: Path) -> Trace:
    """Without the ranges' names, so only the kernels are judged."""
    database = sqlite3.connect(f"file:{path}?mode=ro", uri=True)
    names = {
        "KERNEL": "(SELECT value FROM StringIds WHERE id = demangledName)",
        "MEMCPY": "'Memcpy ' || CASE copyKind WHEN 1 THEN 'HtoD' WHEN 2 THEN 'DtoH' "
        "ELSE 'DtoD' END",
        "MEMSET": "'Memset'",
    }
    kernels = [
        row
        for table, name in names.items()
        for row in database.execute(
            f"SELECT start, end, {name}, deviceId FROM CUPTI_ACTIVITY_KIND_{table}"
        )
    ]
    ranges = database.execute(
        "SELECT start, end, '', globalTid FROM NVTX_EVENTS WHERE eventType IN (59, 60)"
    ).fetchall()
    (epoch,) = database.execute("SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME").fetchone()
    return from_nanoseconds(epoch, kernels, ranges, [])


def repeated(trace: Trace, seconds: float, rng: random.Random) -> Trace:
    """Passes differ in pace by up to 2 %, as steps do."""
    longer, start, length = Trace(trace.date), 0.0, trace.seconds
    for number in itertools.count(1):
        pace = rng.uniform(0.98, 1.02)
        for part in ("kernels", "ranges", "launches"):
            getattr(longer, part).extend(
                replace(
                    event,
                    begin=start + pace * event.begin,
                    end=start + pace * event.end,
                    correlation=event.correlation and event.correlation + (number << 32),
                )
                for event in getattr(trace, part)
            )
        start += pace * length * rng.uniform(1.001, 1.02)
        if start > seconds:
            break
    return longer


def write_torch(trace: Trace, path: Path) -> None:
    parts = {"kernel": trace.kernels, "cpu_op": trace.ranges, "cuda_runtime": trace.launches}
    events = (
        f'{{"ph":"X","cat":"{category}","name":{json.dumps(event.name)},"pid":1,'
        f'"tid":"{event.place}","ts":{1e6 * event.begin:.3f},'
        f'"dur":{1e6 * (event.end - event.begin):.3f},'
        f'"args":{{"device":0,"correlation":{event.correlation or 0}}}}}'
        for category, part in parts.items()
        for event in part
    )
    base = round(1e9 * trace.date)
    path.write_text(f'{{"baseTimeNanoseconds":{base},"traceEvents":[{",".join(events)}]}}')


class Stacks:
    """The path that each thread was in. That of the backward pass lies under the main one's."""

    def __init__(self, ranges: list[Event]):
        threads = defaultdict(list)
        for event in ranges:
            threads[event.place].append(event)
        self.edges: dict[Any, tuple[list[float], list[tuple[str, ...]]]] = {}
        self.main = next((event.place for event in ranges), None)
        for thread, events in threads.items():
            self.edges[thread] = self.nest(events)

    def nest(self, events: list[Event]) -> tuple[list[float], list[tuple[str, ...]]]:
        times: list[float] = [-math.inf]
        paths: list[tuple[str, ...]] = [()]
        stack: list[tuple[float, tuple[str, ...]]] = []
        for event in [*events, Event(math.inf, math.inf, "", None)]:
            while stack and stack[-1][0] <= event.begin + 1e-8:
                times.append(max(times[-1], min(stack.pop()[0], event.begin)))
                paths.append(stack[-1][1] if stack else ())
            above = stack[-1][1] if stack else self.at(self.main, event.begin)
            stack.append((event.end, (*above, re.sub(r"#\d+$", "#", event.name))))
            times.append(event.begin)
            paths.append(stack[-1][1])
        return times, paths

    def at(self, thread: Any, time: float) -> tuple[str, ...]:
        times, paths = self.edges.get(thread, ([-math.inf], [()]))
        path = paths[bisect.bisect_right(times, time) - 1]
        return path if path or thread == self.main else self.at(self.main, time)

    def between(self, begin: float, end: float) -> Iterator[tuple[float, set[tuple[str, ...]]]]:
        """Each stretch's length, and the paths that are open in it."""
        cuts = [begin, end]
        for times, _ in self.edges.values():
            cuts += times[bisect.bisect(times, begin) : bisect.bisect(times, end)]
        cuts.sort()
        for a, b in zip(cuts, cuts[1:]):
            yield b - a, {self.at(thread, (a + b) / 2) for thread in self.edges}


class Card:
    """The true power of one device, and the joules of each row that a result should have."""

    def __init__(
        self,
        trace: Trace,
        stacks: Stacks,
        device: int,
        is_busy_around: bool,
        rng: random.Random,
        spread: float = 0,
    ):
        """A kernel's power differs by `spread` between the operators that launch it."""
        self.kernels: dict[str, float] = defaultdict(float)
        self.regions: dict[tuple[str, ...], float] = defaultdict(float)
        self.stacks = stacks
        self.origins = {
            launch.correlation: self.stacks.at(launch.place, (launch.begin + launch.end) / 2)
            for launch in trace.launches
        }
        calls = [call for call in trace.kernels if call.place == device]
        watts = {name: rng.uniform(60, 560) for name in sorted({call.name for call in calls})}
        launches = [(call.name, self.origins.get(call.correlation, ())) for call in calls]
        factors = {key: rng.gauss(1, spread) if spread else 1 for key in sorted({*launches})}
        self.times, self.joules = [-2 * MARGIN], [0.0]
        self.draw_untraced(0, is_busy_around, rng)
        self.draw_calls(
            calls, [watts[key[0]] * factors[key] * rng.gauss(1, 0.03) for key in launches]
        )
        self.draw_gap(trace.seconds, None)
        self.total = self.joules[-1] - self.until(0)
        self.draw_untraced(trace.seconds + 2 * MARGIN, is_busy_around, rng)

    def draw(self, until: float, watts: float) -> float:
        self.joules.append(self.joules[-1] + watts * (until - self.times[-1]))
        self.times.append(until)
        return self.joules[-1] - self.joules[-2]

    def draw_untraced(self, until: float, is_busy: bool, rng: random.Random) -> None:
        while self.times[-1] < until:
            watts = rng.uniform(150, 600) if is_busy else IDLE_WATTS
            self.draw(min(until, self.times[-1] + rng.expovariate(20)), watts)

    def charge(self, paths: set[tuple[str, ...]], joules: float) -> None:
        for around in {path[: depth + 1] for path in paths for depth in range(len(path))}:
            self.regions[around] += joules

    def draw_gap(self, until: float, call: Event | None) -> None:
        begin = self.times[-1]
        joules = self.draw(until, IDLE_WATTS)
        if call and until - begin <= SHORT_GAP + 1e-9:
            self.charge({self.origins.get(call.correlation, ())}, joules)
            return
        for seconds, paths in self.stacks.between(begin, until):
            self.charge(paths, IDLE_WATTS * seconds)

    def draw_calls(self, calls: list[Event], watts: list[float]) -> None:
        running: set[int] = set()
        edges = [(call.begin, False, i) for i, call in enumerate(calls)]
        for time, is_end, i in sorted(edges + [(c.end, True, i) for i, c in enumerate(calls)]):
            if running:
                wanted, seconds = sum(watts[k] for k in running), time - self.times[-1]
                above = min(wanted, LIMIT_WATTS - IDLE_WATTS)
                origins = {self.origins.get(calls[k].correlation, ()) for k in running}
                self.charge(origins, self.draw(time, IDLE_WATTS + above))
                for k in running:
                    share = IDLE_WATTS / len(running) + above * watts[k] / wanted
                    self.kernels[calls[k].name] += share * seconds
            else:
                self.draw_gap(time, calls[i])
            (running.discard if is_end else running.add)(i)

    def until(self, time: float) -> float:
        i = bisect.bisect_right(self.times, time)
        part = (time - self.times[i - 1]) / (self.times[i] - self.times[i - 1])
        return self.joules[i - 1] + part * (self.joules[i] - self.joules[i - 1])


def write_log(
    path: Path, trace: Trace, cards: list[Card], sensor: Sensor, rng: random.Random
) -> None:
    """Polls of about 5 ms. Updates are noisy, and are shown a few milliseconds late."""
    rows = [f"timestamp,gpu,{'energy [J]' if sensor.counts else 'power.draw.instant [W]'}"]
    phases = [rng.uniform(0, sensor.period) for _ in cards]
    delay, time, end = rng.uniform(0.001, 0.004), -MARGIN, trace.seconds + MARGIN
    readings = [(0, 0.0)] * len(cards)
    while (time := time + rng.uniform(0.004, 0.006)) < end:
        for index, card in enumerate(cards):
            update = math.floor((time - delay - phases[index]) / sensor.period)
            if update != readings[index][0]:
                at = phases[index] + update * sensor.period
                joules = sensor.scale * (card.until(at) - card.until(at - sensor.window))
                value = (
                    readings[index][1] + joules * rng.gauss(1, 0.003)
                    if sensor.counts
                    else joules / sensor.window * rng.gauss(1, 0.01)
                )
                readings[index] = (update, value)
            rows.append(f"{trace.date + time:.4f},{index},{readings[index][1]:.3f}")
    path.write_text("\n".join(rows) + "\n")


@dataclass
class Score:
    scale: float
    joules: float = 0
    misplaced: float = 0
    width: float = 0
    count: int = 0
    held: int = 0
    wrong: int = 0

    def add(self, energy: dict[str, Any], truth: float) -> None:
        truth *= self.scale
        if truth == energy["value"] == 0:
            return
        error = abs(energy["value"] - truth)
        holds = error <= energy["uncertainty"]
        self.joules += truth
        self.misplaced += error
        self.width += energy["uncertainty"]
        self.count += 1
        self.held += holds
        self.wrong += not holds and not {"below-resolution", "gap"} & {*energy["flags"]}

    def __str__(self) -> str:
        return (
            f"{100 * self.misplaced / self.joules:.1f}, ± {100 * self.width / self.joules:.1f}; "
            f"{100 * self.held / self.count:.0f} % of {self.count} hold, "
            f"{self.wrong} miss unflagged"
        )


def walk(parent: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for region in parent.get("regions", []):
        yield (*above, region["name"]), region
        yield from walk(region, (*above, region["name"]))


def score(result: Any, card: Card, channel: str, scores: dict[str, Score]) -> None:
    scores["total"].add(result["energy"][channel], card.total)
    kinds: dict[str, float] = defaultdict(float)
    for row in result["kernels"]:
        if row["channel"] == channel and row["kind"] != "idle":
            scores["kernels"].add(row["energy"][channel], card.kernels[row["name"]])
            kinds[row["kind"]] += card.kernels[row["name"]]
    for row in result["kernel_kinds"]:
        if row["channel"] == channel and row["kind"] != "idle":
            scores["kinds"].add(row["energy"][channel], kinds[row["kind"]])
    for row in result.get("groups", []):
        if row.get("channel") == channel:
            truth = sum(card.kernels[result["kernels"][k]["name"]] for k in row["kernels"])
            scores["groups"].add(row["energy"][channel], truth)
    for path, region in walk(result) if card.regions else []:
        # A smaller row is decided by how a gap of exactly SHORT_GAP is rounded.
        if max(card.regions[path], region["energy"][channel]["value"]) > 1e-3 * card.total:
            scores["regions"].add(region["energy"][channel], card.regions[path])


def judge(
    command: str, path: Path, trace: Trace, what: str, runs: int, scratch: Path, spread: float = 0
) -> None:
    devices = range(len({call.place for call in trace.kernels}))
    rows = ["total", "kinds", "groups", "kernels", "regions"]
    scores = {sensor.name: {row: Score(sensor.scale) for row in rows} for sensor in SENSORS}
    stacks = Stacks(trace.ranges if trace.launches else [])
    for seed in range(runs):
        rng = random.Random(seed)
        cards = [Card(trace, stacks, device, seed % 2 == 0, rng, spread) for device in devices]
        for sensor in SENSORS:
            log, saved = scratch / "log.csv", scratch / "result.json"
            write_log(log, trace, cards, sensor, rng)
            options = ["--sensor", sensor.model, "--trace-gpus", ",".join(map(str, devices))]
            subprocess.run(
                [command, "analyze", "-q", log, "--marks", path, "-o", saved, *options], check=True
            )
            result = json.loads(saved.read_text())
            for device, card in enumerate(cards):
                score(result, card, f"gpu:{device}", scores[sensor.name])
    for name, found in scores.items():
        print(f"{what}, {name}")
        for row in rows:
            if found[row].count > 0:
                print(f"    {row:8} {found[row]}", flush=True)


def main(command: str, folder: str, runs: str = "4") -> None:
    paths = sorted(Path(folder).glob("*"))
    if not paths:
        print("traces: skipped, since the recordings are not there")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for path in paths:
            trace = read_nsight(path) if path.suffix == ".sqlite" else read_torch(path)
            judge(command, path, trace, f"{path.name}, {trace.seconds:.2f} s", int(runs), scratch)
            if "resnet" in path.name:
                longer, file = repeated(trace, 10, random.Random(0)), scratch / "longer.json"
                write_torch(longer, file)
                for spread in (0, 0.2):
                    what = f"the same for 10 s, {spread:.0%} between a kernel's operators"
                    judge(command, file, longer, what, (int(runs) + 1) // 2, scratch, spread)


if __name__ == "__main__":
    main(*sys.argv[1:])
