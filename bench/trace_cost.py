"""Times `analyze --marks TRACE` on made-up traces of 1 GB. The argument is the command."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

DATE = 1767348000
OPERATORS, KERNELS = 400, 80  # of a step
PERIOD_US = 100  # from one operator to the next

# A gigabyte of these is 140 s of a program, five times as much as one of a real trace of ResNet.
OPERATOR = (
    '{"ph":"X","cat":"cpu_op","name":"aten::op%(kernel)d","pid":1,"tid":1,"ts":%(at)d.125,'
    '"dur":60.5,"args":{"External id":%(id)d,"Input Dims":[[32,64,56,56],[]]}},\n'
    '{"ph":"X","cat":"cpu_op","name":"aten::inner","pid":1,"tid":1,"ts":%(at)d.750,'
    '"dur":40.5,"args":{"External id":%(id)d,"Input Dims":[[32,64,56,56],[]]}},\n'
    '{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":%(at)d.875,'
    '"dur":5.25,"args":{"External id":%(id)d,"cbid":211,"correlation":%(id)d}},\n'
    '{"ph":"X","cat":"kernel","name":"void kernel_%(kernel)d<float>(float const*, float*, int)",'
    '"pid":0,"tid":7,"ts":%(ran)d.5,"dur":80.25,"args":{"External id":%(id)d,"device":0,'
    '"stream":7,"correlation":%(id)d,"grid":[128,1,1],"block":[256,1,1]}},\n'
)
STEP = '{"ph":"X","cat":"user_annotation","name":"step #%d","pid":1,"tid":1,"ts":%d,"dur":%d},\n'


def events() -> Iterator[tuple[str, int]]:
    """Each step's text, and the microseconds up to its end."""
    for first in range(1, sys.maxsize, OPERATORS):
        text = STEP % (first, first * PERIOD_US, OPERATORS * PERIOD_US)
        for number in range(first, first + OPERATORS):
            at = number * PERIOD_US
            text += OPERATOR % {
                "id": number,
                "kernel": number % KERNELS,
                "at": at,
                "ran": at + 5000,
            }
        yield text, (first + OPERATORS) * PERIOD_US


def write_torch(path: Path, size: float) -> float:
    """Returns the trace's seconds."""
    with path.open("w") as file:
        written = file.write('{"traceEvents":[\n')
        for text, microseconds in events():
            if (written := written + file.write(text)) >= size:
                file.write(f'{{}}],"baseTimeNanoseconds":{DATE}000000000}}')
                return microseconds / 1e6
    raise AssertionError


def write_nsight(path: Path, size: float) -> float:
    """The columns that are not read are padding of their real size."""
    count, period = int(size / 215), 1000 * PERIOD_US
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"
    database = sqlite3.connect(path)
    database.executescript(f"""
        PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
        CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT {DATE}000000000 AS utcEpochNs;
        CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
        INSERT INTO StringIds {numbers} SELECT i - 1, 'kernel' || i FROM n LIMIT {KERNELS};
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS {numbers}
            SELECT i * {period} + 5000000 AS start, i * {period} + 5080000 AS end,
                1 << 48 AS globalPid, 0 AS deviceId, 7 AS streamId, i AS correlationId,
                i % {KERNELS} AS demangledName, 0 AS shortName, zeroblob(60) FROM n;
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS {numbers}
            SELECT i * {period} + 10 AS start, i * {period} + 5000 AS end, 1 << 48 AS globalTid,
                i AS correlationId, zeroblob(10) FROM n;
        CREATE TABLE NVTX_EVENTS AS {numbers}
            SELECT i * {period} AS start, i * {period} + 60000 AS end, 59 AS eventType,
                1 << 48 AS globalTid, 'op' || (i % {KERNELS}) AS text, NULL AS textId,
                zeroblob(20) FROM n;
    """)
    database.close()
    return count * PERIOD_US / 1e6


def analyse(command: str, what: str, trace: Path, seconds: float) -> None:
    log = trace.with_name("log.csv")
    with log.open("w") as file:
        file.write("timestamp,index,name,power.draw.instant [W]\n")
        for row in range(-100, int(100 * seconds) + 200):
            file.write(f"{DATE + row / 100:.2f},0,NVIDIA H100,{400 + row // 10 * 37 % 50}\n")
    began = time.monotonic()
    child = subprocess.Popen([command, "analyze", "-q", log, "--marks", trace])
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{what}: analyze failed")
    cpu, megabytes = usage.ru_utime + usage.ru_stime, 1.024e-3 * usage.ru_maxrss
    print(
        f"analyze, {what} of {trace.stat().st_size / 1e6:.0f} MB: {cpu:.1f} s of CPU in "
        f"{time.monotonic() - began:.1f} s, {megabytes:.0f} MB (target for 1 GB: 30 s, 500 MB)",
        flush=True,
    )


def main(command: str, size: str = "1e9") -> None:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace"
        seconds = write_torch(trace, float(size))
        analyse(command, "torch.profiler's JSON", trace, seconds)
        subprocess.run(["gzip", "-1", trace], check=True)
        analyse(command, "the same, gzipped into a file", trace.with_suffix(".gz"), seconds)
        analyse(command, "an export of Nsight Systems", trace, write_nsight(trace, float(size)))


if __name__ == "__main__":
    main(*sys.argv[1:])
