"""--estimate against real recordings that have the CPUs' use beside RAPL's watts.

Usage: no_sensor.py JOULEMARK DATA. The command is shown each recorded processor, and gives its
own watts and ±.
"""

from __future__ import annotations

import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CPUINFO = "vendor_id : {}\ncpu family : {}\nmodel : {}\nstepping : {}\n"

# These files do not name their processor. The others that do not are desktops, and so unknown.
UNNAMED = {"turbostat_sandy-bridge": CPUINFO.format("GenuineIntel", 6, 0x2D, 7)}


@dataclass
class Recording:
    name: str
    cpuinfo: str
    threads: int
    busy_threads: float = 0
    package_watts: float = 0  # with the memory's; 0 where a figure was not recorded
    core_watts: float = 0
    rated_watts: float = 0


@dataclass
class Model:
    name: str
    idle_watts: float
    busy_watts: float
    error: float


def read_turbostat(path: Path) -> Recording:
    text = path.read_text()
    rows = [line.split() for line in text.splitlines() if line.strip()]
    headings = next(row for row in rows if "Busy%" in row)
    table = [dict(zip(headings, row)) for row in rows[rows.index(headings) :] if row != headings]
    sums = [row for row in table if row["CPU"] == "-"]
    threads = len({row["CPU"] for row in table}) - 1

    def mean(heading: str) -> float:
        return statistics.fmean(float(row.get(heading, 0)) for row in sums)

    named = re.search(r"CPUID\(0\): (\w+).*?\((\d+):(\d+):(\d+)\)", text, re.DOTALL)
    return Recording(
        path.stem,
        CPUINFO.format(*named.groups()) if named else UNNAMED.get(path.stem, ""),
        threads,
        threads * mean("Busy%") / 100,
        mean("PkgWatt") + mean("RAMWatt"),
        mean("CorWatt"),
        sum(map(float, re.findall(r"MSR_PKG_POWER_INFO: \w+ \((\d+) W TDP", text))),
    )


def read_energibridge(path: Path) -> Recording:
    *_, before, after = csv.DictReader(path.read_text().splitlines())
    seconds = (float(after["Time"]) - float(before["Time"])) / 1000
    usage = [float(value) for key, value in after.items() if key.startswith("CPU_USAGE")]

    def watts(pattern: str) -> float:
        keys = [key for key in after if re.match(pattern, key)]
        return sum(float(after[key]) - float(before[key]) for key in keys) / seconds

    # It lists each core's counter once for each of its two threads.
    cores = watts(r"CORE\d+_ENERGY") / 2
    return Recording(path.stem, "", len(usage), sum(usage) / 100, watts("CPU_ENERGY"), cores)


def read_ratings(machines: Path) -> Iterator[Recording]:
    """Of one package, from MSR_PKG_POWER_INFO in the unit of MSR_RAPL_POWER_UNIT."""
    for path in sorted(machines.glob("*/msr-cpu0.tsv")):
        registers = dict(re.findall(r"^(0x\w+)\t(0x\w+)", path.read_text(), re.MULTILINE))
        cpuinfo = path.with_name("cpuinfo-cpu0.txt").read_text()
        threads = re.search(r"siblings\s*: (\d+)", cpuinfo)
        if threads and "0x614" in registers:
            counts, unit = int(registers["0x614"], 16) & 0x7FFF, int(registers["0x606"], 16) & 0xF
            yield Recording(
                path.parent.name, cpuinfo, int(threads[1]), rated_watts=counts / 2**unit
            )


def ask(command: str, cpuinfo: str) -> Model:
    with tempfile.TemporaryDirectory() as root:
        Path(root, "proc").mkdir()
        Path(root, "proc/cpuinfo").write_text(cpuinfo)
        subprocess.run(
            [command, "run", "-q", "--estimate", "--channels=estimate", f"-o{root}/r.json", "true"],
            env={**os.environ, "JOULEMARK_SYSROOT": root},
            stderr=subprocess.DEVNULL,
            check=True,
        )
        text = Path(root, "r.json").read_text()
    named = re.search(r"CPU time at ([\d.]+) W \((.*?)\)", text)
    idle = re.search(r"about ([\d.]+) W each", text)
    assert named and idle
    error = json.loads(text)["energy"]["total"]["model_error"]
    return Model(named[2], float(idle[1]), float(named[1]), error)


def compare(title: str, cases: list[tuple[Recording, Model, float, float]]) -> None:
    """Each case ends with the estimate and the recorded figure."""
    print(f"\n{title}")
    held = 0
    for recording, model, estimate, recorded in cases:
        holds = abs(estimate - recorded) <= model.error * estimate
        held += holds
        print(
            f"  {recording.name:23} {model.name:18} {recording.busy_threads:5.2f} of "
            f"{recording.threads:3} busy {estimate:7.2f} ± {model.error * estimate:6.2f} W "
            f"against {recorded:7.2f} W {estimate / recorded - 1:+6.0%}",
            *([] if holds else ["missed"]),
        )
    typical = statistics.median(abs(case[2] / case[3] - 1) for case in cases)
    print(f"  the ± holds {held} of {len(cases)}, and the median error is {typical:.0%}")


def main(command: str, data: Path) -> None:
    logs = data / "gpu/logs/cpu"
    if not (data / "cpu/turbostat").is_dir():
        print(f"--estimate is not checked: there are no recordings in {data}")
        return
    paths = [*sorted(data.glob("cpu/turbostat/*.txt")), *sorted(logs.glob("turbostat_*.tsv"))]
    recordings = [
        *map(read_turbostat, paths),
        *map(read_energibridge, logs.glob("energibridge_*.csv")),
        *read_ratings(data / "cpu/machines"),
    ]
    pairs = [(r, ask(command, r.cpuinfo)) for r in recordings]
    compare(
        "--estimate: a busy thread, against the cores' watts for each busy thread",
        [(r, m, m.busy_watts, r.core_watts / r.busy_threads) for r, m in pairs if r.core_watts],
    )
    compare(
        "--estimate: a busy thread, against the package's rated watts for each thread",
        [(r, m, m.busy_watts, r.rated_watts / r.threads) for r, m in pairs if r.rated_watts],
    )
    measured = [(r, m, r.busy_threads * m.busy_watts) for r, m in pairs if r.package_watts]
    compare(
        "--estimate: with the idle threads added, against the packages and memory",
        [
            (r, m, busy + (r.threads - r.busy_threads) * m.idle_watts, r.package_watts)
            for r, m, busy in measured
        ],
    )
    compare(
        "--estimate: as it is given, without them, against the same",
        [(r, m, busy, r.package_watts) for r, m, busy in measured],
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
