"""What measuring costs a Python program. Regions are timed beside an empty call in the same run."""

from __future__ import annotations

import asyncio
import statistics
import subprocess
import sys
import time
import timeit

import joulemark

# Many short rounds, so that some fall in a quiet moment of the machine.
CALLS, ROUNDS = 500, 2000
STEP, STEPS = 0.05, 200


def nothing() -> None:
    pass


def show(what: str, is_met: bool | None, aim: str, figure: str) -> None:
    verdict = "" if is_met is None else "met" if is_met else "MISSED"
    print(f"{what:44} {verdict:6} {aim:16} {figure}")


def nanoseconds(statement: str) -> float:
    names = {
        "joulemark": joulemark,
        "nothing": nothing,
        "decorated": joulemark.region("b")(nothing),
    }
    return 1e9 * min(timeit.repeat(statement, globals=names, number=CALLS, repeat=ROUNDS)) / CALLS


async def in_a_task(has_await: bool, awaits: bool = False) -> float:
    """The await is never reached, so that only the region is timed."""
    best = float("inf")
    with joulemark.region("request"):
        await asyncio.sleep(0)
        for _ in range(ROUNDS):
            began = time.perf_counter()
            if has_await:
                for _ in range(CALLS):
                    with joulemark.region("a"):
                        if awaits:
                            await asyncio.sleep(0)
            else:
                for _ in range(CALLS):
                    with joulemark.region("a"):
                        pass
            best = min(best, time.perf_counter() - began)
    return 1e9 * best / CALLS


def time_regions() -> None:
    call = nanoseconds("nothing()")
    for what, cost, aim in [
        ("with region(name)", nanoseconds("with joulemark.region('a'): pass"), 250),
        ("a decorated function", nanoseconds("decorated()") - call, 500),
        ("a region in a task", asyncio.run(in_a_task(False)), 1000),
        ("a region with an await", asyncio.run(in_a_task(True)), 1000),
    ]:
        figure = f"{cost:.0f} ns ({cost / call:.1f} empty calls)"
        show(f"Python, {what}", cost < aim, f"< {aim} ns", figure)


def time_logging() -> None:
    """The loop is slowed by the time that it spends in the meter. The fit has its own thread."""
    logged: list[joulemark.Cycle] = []
    meter = joulemark.Meter("total", on_cycle=logged.append)
    spent, own, process = [], time.thread_time(), time.process_time()
    meter.start()
    for step in range(STEPS):
        time.sleep(STEP)
        began = time.perf_counter()
        meter.stop(step)
        meter.start()
        spent.append((time.perf_counter() - began) / STEP)
    own, process = time.thread_time() - own, time.process_time() - process
    mean, whole = statistics.mean(spent), STEPS * STEP
    figure = f"{mean:.2%}, median {statistics.median(spent):.2%}; {len(logged)} steps given"
    show("Python, logging each 50 ms step", mean < 0.01, "< 1 %", figure)
    show("  the library's threads meanwhile", None, "", f"{(process - own) / whole:.1%} of a core")


def check_import() -> None:
    program = "import joulemark, sys; print(*{'torch', 'pandas'} & set(sys.modules))"
    heavy = subprocess.check_output([sys.executable, "-c", program], text=True).strip()
    show("Python, import joulemark", not heavy, "no torch, pandas", heavy or "neither")


time_regions()
time_logging()
check_import()
