"""The fixture joulemark_bench, which fails a test that surely costs more than its saved baseline.

Installing the package makes pytest load this. A baseline is a saved result of the kind "bench".
"""

from __future__ import annotations

import ctypes
import json
import math
import os
import resource
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from ctypes import c_bool, c_double, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pytest

from . import __version__
from ._library import NoSensorError, check, lib
from ._meter import Meter
from ._reading import Reading

__all__ = ["InconclusiveWarning"]

_T = TypeVar("_T")
_Json = dict[str, Any]

_METRICS = ("energy", "time", "cpu-time")
_PASSES, _FAILS = 0, 2  # of enum jm_gate
_USUAL_RUNS = 10

# A run repeats the call for this long. For energy that is three updates of the slowest GPUs.
_RUN_SECONDS = {"energy": 0.3, "time": 0.05, "cpu-time": 0.05}

# As in `joulemark bench`.
_LOAD_WARNING, _LEAST_CORES, _ROUNDING_SECONDS = "background load:", 0.3, 0.1

lib.jm_private_student_95.restype = c_double


class InconclusiveWarning(UserWarning):
    """The runs show neither that a test is within its limit nor that it is beyond it."""


class _Question(ctypes.Structure):
    _fields_ = [
        ("runs", c_void_p * 2),
        ("counts", c_size_t * 2),
        ("order", c_int),  # 0 is for runs that were made apart
        ("threshold", c_double),
        ("risk", c_double),
        ("noise", c_double),
        ("scattered_uncertainty", c_double),
        ("common_uncertainty", c_double),
        ("is_under_load", c_bool),
        ("cpu_part", c_double),
    ]


class _Answer(ctypes.Structure):
    _fields_ = [("outcome", c_int), ("change", c_double), ("least", c_double), ("most", c_double)]


@dataclass(frozen=True)
class _Rules:
    fail_above: float
    noise: float
    metric: str
    runs: int


@dataclass
class _Session:
    baseline: dict[str, _Json] | None
    gated_tests: int = 0
    measured: dict[str, _Json] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


_SESSION = pytest.StashKey[_Session]()


def _fraction(name: str, text: object) -> float:
    try:
        percent = float(text.removesuffix("%")) if isinstance(text, str) else math.nan
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise pytest.UsageError(f"joulemark: {name} is {text!r}: give a percentage, such as '5%'")
    return percent / 100


def _rules(config: pytest.Config, **own: Any) -> _Rules:
    names = ("fail_above", "noise", "metric", "runs")
    given = {name: own.pop(name, config.getoption(f"joulemark_{name}")) for name in names}
    if own:
        raise pytest.UsageError(f"joulemark: the marker takes {names}, and not {min(own)!r}")
    if given["metric"] not in _METRICS:
        raise pytest.UsageError(f"joulemark: metric is {given['metric']!r}: there are {_METRICS}")
    if not isinstance(given["runs"], int) or given["runs"] < 3:
        raise pytest.UsageError(f"joulemark: runs is {given['runs']!r}: give 3 or more")
    return _Rules(
        _fraction("fail_above", given["fail_above"]),
        math.nan if given["noise"] is None else _fraction("noise", given["noise"]),
        given["metric"],
        given["runs"],
    )


def _values(benchmark: _Json, metric: str) -> list[float]:
    """NaN where a run has none."""
    keys = {"energy": ["joules"], "time": ["seconds"]}.get(
        metric, ["user_seconds", "system_seconds"]
    )
    return [
        sum(math.nan if run[key] is None else float(run[key]) for key in keys)
        for run in benchmark["runs"]
    ]


def _load(path: Path) -> dict[str, _Json]:
    try:
        saved = json.loads(path.read_bytes())
        benchmarks = {benchmark["name"]: benchmark for benchmark in saved["benchmarks"]}
        for benchmark in benchmarks.values():
            for metric in _METRICS:
                _values(benchmark, metric)
    except OSError as error:
        raise pytest.UsageError(f"joulemark: cannot read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise pytest.UsageError(
            f"joulemark: {path} is not a baseline from --joulemark-save ({error!r})"
        ) from None
    return benchmarks


def _save(path: Path, measured: dict[str, _Json]) -> None:
    """Tests that did not run this time keep their baselines."""
    benchmarks = list({**(_load(path) if path.exists() else {}), **measured}.values())
    joules = [benchmark["joules"]["value"] for benchmark in benchmarks]
    is_estimated = any("estimated" in each["joules"].get("flags", []) for each in benchmarks)
    saved = {
        "schema": 1,
        "kind": "bench",
        "version": __version__,
        "finished": True,
        "seconds": {"value": sum(benchmark["seconds"]["value"] for benchmark in benchmarks)},
        "energy": {"total": {"value": None if None in joules or is_estimated else sum(joules)}},
        "benchmarks": benchmarks,
        "warnings": sorted({text for each in benchmarks for text in each.get("warnings", [])}),
        "machine": {"processor": _processor()},
    }
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(json.dumps(saved, indent=1, allow_nan=False) + "\n")
    draft.replace(path)


def _processor() -> str | None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((x.partition(":")[2].strip() for x in lines if x.startswith("model name")), None)


def _cpu_seconds() -> tuple[float, float]:
    """User and system time, with the children's."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(usage.ru_utime for usage in both), sum(usage.ru_stime for usage in both)


def _others_cpu_seconds() -> float:
    with open("/proc/stat") as file:
        ticks = sum(map(int, file.readline().split()[1:4]))
    return ticks / os.sysconf("SC_CLK_TCK") - sum(_cpu_seconds())


def _run(call: Callable[[], object], meter: Meter, seconds: float) -> tuple[_Json, list[str]]:
    """Figures per call, and the flags of the energy."""
    calls = 0
    with meter:
        user, system = _cpu_seconds()
        began = time.perf_counter()
        while time.perf_counter() - began < seconds:
            call()
            calls += 1
    # Leaving the meter has waited for the GPU.
    took, ended = time.perf_counter() - began, _cpu_seconds()
    joules = meter.read() / calls if meter.unit == "J" else Reading(None, None, [])
    return {
        "seconds": took / calls,
        "joules": joules.value,
        "joules_uncertainty": joules.uncertainty,
        "user_seconds": (ended[0] - user) / calls,
        "system_seconds": (ended[1] - system) / calls,
        "exit_status": 0,
    }, joules.flags


def _mean(values: list[float], least_uncertainty: float = 0) -> Reading:
    if any(map(math.isnan, values)):
        return Reading(None, None, [], "it was not measured")
    student = lib.jm_private_student_95(c_double(len(values) - 1))
    scatter = student * statistics.stdev(values) / math.sqrt(len(values))
    return Reading(statistics.fmean(values), max(scatter, least_uncertainty), [])


def _measure(name: str, call: Callable[[], object], rules: _Rules) -> _Json:
    try:
        meter = Meter("total" if rules.metric == "energy" else "time")
    except NoSensorError:
        meter = Meter("time")
    seconds = _RUN_SECONDS[rules.metric if meter.unit == "J" else "time"]
    began, others = time.perf_counter(), _others_cpu_seconds()
    with closing(meter):
        runs, flags = zip(*(_run(call, meter, seconds) for _ in range(rules.runs)))
    cores = (_others_cpu_seconds() - others - _ROUNDING_SECONDS) / (time.perf_counter() - began)
    benchmark: _Json = {"name": name, "command": name, "runs": list(runs)}
    uncertainty = statistics.fmean(run["joules_uncertainty"] or 0 for run in runs)
    return benchmark | {
        "seconds": _mean(_values(benchmark, "time")).to_dict(),
        "joules": _mean(_values(benchmark, "energy"), uncertainty).to_dict()
        | {"flags": sorted(set().union(*flags))},
        "processor": _processor(),
        "warnings": [f"{_LOAD_WARNING} other programs were busy."] if cores > _LEAST_CORES else [],
    }


def _sensor_uncertainty(benchmark: _Json) -> float:
    errors = (run.get("joules_uncertainty") or 0 for run in benchmark["runs"])
    return math.hypot(*errors) / (sum(_values(benchmark, "energy")) or math.inf)


def _cpu_part(benchmark: _Json) -> float:
    return sum(_values(benchmark, "cpu-time")) / (sum(_values(benchmark, "time")) or math.inf)


def _judge(sides: tuple[_Json, _Json], rules: _Rules, tests: int) -> tuple[bool | None, str]:
    """Whether it passes, or None if that is not known, and why."""
    name = rules.metric
    estimated = ["estimated" in side.get("joules", {}).get("flags", []) for side in sides]
    if rules.metric == "energy" and any(estimated):
        if not all(estimated):
            return False, "cannot be judged, since the energy of only one side is estimated"
        # The watts, and their error, are the same on both sides.
        name, rules = "estimated energy", replace(rules, metric="cpu-time")
    values = [_values(side, rules.metric) for side in sides]
    is_energy = rules.metric == "energy"
    flags = {flag for side in sides for flag in side.get("joules", {}).get("flags", [])}
    if is_energy and ("partial" in flags or math.isnan(sum(map(sum, values)))):
        return False, "cannot be judged, since energy is missing. Use --joulemark-metric time"
    if is_energy and "gap" in flags:
        return None, "is inconclusive, since a sensor missed part of the time"
    if math.isnan(rules.noise) and sides[0].get("processor") != sides[1]["processor"]:
        return None, "is inconclusive, since its baseline is from another processor"
    arrays = [(c_double * len(side))(*side) for side in values]
    is_under_load = any(
        text.startswith(_LOAD_WARNING) for side in sides for text in side.get("warnings", [])
    )
    question = _Question(
        runs=tuple(map(ctypes.addressof, arrays)),
        counts=tuple(map(len, arrays)),
        threshold=rules.fail_above,
        noise=rules.noise,
        scattered_uncertainty=math.hypot(*map(_sensor_uncertainty, sides)) if is_energy else 0,
        is_under_load=is_under_load,
        cpu_part=0 if rules.metric == "cpu-time" else max(map(_cpu_part, sides)),
    )
    answer = _Answer()
    check(lib.jm_private_gate_judge(ctypes.byref(question), c_size_t(tests), ctypes.byref(answer)))
    change = f"its {name} differs by {answer.change:+.1%}"
    limit = f"(limit {100 * rules.fail_above:g}%)"
    if answer.outcome == _FAILS:
        return False, f"FAILS: {change}, and surely by more than {answer.least:+.1%} {limit}"
    if answer.outcome == _PASSES:
        return True, f"passes: {change}, and surely by less than {answer.most:+.1%} {limit}"
    cause = " on a busy machine" if is_under_load else ""
    if not math.isnan(answer.least):
        change += f", but may differ by {answer.least:+.1%} to {answer.most:+.1%}"
    return None, f"is inconclusive{cause}: {change} {limit}"


def _describe(benchmark: _Json) -> str:
    figures = (benchmark["seconds"] | {"unit": "s"}, benchmark["joules"] | {"unit": "J"})
    return ", ".join(str(Reading(**each)) for each in figures if each["value"] is not None)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("joulemark", "time and energy of tests").addoption
    add("--joulemark-save", metavar="FILE", help="save the measurements there, as a baseline")
    add("--joulemark-baseline", metavar="FILE", help="judge each test against that baseline")
    add("--joulemark-fail-above", metavar="P%", default="5%", help="the limit: 5%%")
    add("--joulemark-metric", choices=_METRICS, default="energy", help="what is judged: energy")
    add("--joulemark-runs", metavar="N", type=int, default=_USUAL_RUNS, help="of each test: 10")
    add(
        "--joulemark-noise",
        metavar="P%",
        help="the standard deviation of a test's mean from one session to the next",
    )


def _path(config: pytest.Config, option: str) -> Path | None:
    text = config.getoption(option)
    return config.invocation_params.dir / text if text else None


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "joulemark(fail_above, metric, runs, noise): this test's own --joulemark options"
    )
    _rules(config)
    baseline, saved = _path(config, "joulemark_baseline"), _path(config, "joulemark_save")
    if (baseline or saved) and config.getoption("numprocesses", None):
        raise pytest.UsageError(
            "joulemark: tests that run side by side disturb each other: use -n 0"
        )
    if saved and not os.access(saved.resolve().parent, os.W_OK):
        raise pytest.UsageError(
            f"joulemark: cannot write {saved}: its folder is missing or read-only"
        )
    if saved and saved.exists():
        _load(saved)
    config.stash[_SESSION] = _Session(_load(baseline) if baseline else None)


def pytest_collection_finish(session: pytest.Session) -> None:
    session.config.stash[_SESSION].gated_tests = sum(
        "joulemark_bench" in getattr(item, "fixturenames", ()) for item in session.items
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    """Neither a regression nor a wrong answer may become the baseline."""
    outcome: Any = yield
    if outcome.get_result().failed:
        item.config.stash[_SESSION].measured.pop(item.nodeid, None)


@pytest.fixture
def joulemark_bench(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """joulemark_bench(function, *args, **kwargs) measures calls, and returns the first's value.

    With --joulemark-baseline, it fails the test if a call surely costs more than the limit allows.
    """
    session, name = request.config.stash[_SESSION], request.node.nodeid
    marker = request.node.get_closest_marker("joulemark")
    if marker and marker.args:
        raise pytest.UsageError(
            "joulemark: the marker takes only keywords, such as fail_above='5%'"
        )
    rules = _rules(request.config, **(marker.kwargs if marker else {}))
    is_used = False

    def bench(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
        nonlocal is_used
        __tracebackhide__ = True
        if is_used:
            pytest.fail("joulemark_bench measures once in a test: parametrize the test instead")
        is_used = True
        value = function(*args, **kwargs)  # which also warms it up
        if hasattr(value, "__await__"):
            pytest.fail("joulemark_bench cannot await: give it lambda: asyncio.run(function())")
        own = session.measured[name] = _measure(name, lambda: function(*args, **kwargs), rules)
        if session.baseline is None:
            session.lines.append(f"{name}: {_describe(own)}")
            return value
        passes, verdict = (
            _judge((session.baseline[name], own), rules, max(1, session.gated_tests))
            if name in session.baseline
            else (None, "has no baseline")
        )
        session.lines.append(f"{name}: {_describe(own)}; {verdict}")
        if passes is None:
            warnings.warn(f"{name} {verdict}", InconclusiveWarning, stacklevel=2)
        elif not passes:
            pytest.fail(f"joulemark: {name} {verdict}")
        return value

    return bench


def pytest_sessionfinish(session: pytest.Session) -> None:
    path, measured = (
        _path(session.config, "joulemark_save"),
        session.config.stash[_SESSION].measured,
    )
    if path and measured:
        _save(path, measured)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    lines = config.stash[_SESSION].lines
    if lines:
        terminalreporter.section("joulemark: per call, with 95 % intervals")
    for line in lines:
        terminalreporter.line(line)
