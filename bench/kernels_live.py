"""The recorded timelines, played live through the CUPTI adapter, beside the same calls as marks.

One run gives both: `profile` traces the player, and `analyze` gets that run's polls of the counter.
"Misplaced" and "±" are as in programs.c. Usage: kernels_live.py BUILD TIMELINES [SECONDS]
"""

from __future__ import annotations

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PLAY = "joulemark-sim --gpu h100 -- joulemark profile --by kernels -q -o live.json --series live --"
PLAYER = "sim-player --truth truth.csv --marks played.csv --seconds"
ANALYZE = "joulemark analyze log.csv --sensor h100 --marks marks.csv -q -o marks.json"


def read_rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def write_log_and_marks(folder: Path, live: dict[str, Any]) -> None:
    """On the run's own axis, on which its first kernel is the player's first."""
    polls = [row for row in read_rows(folder / "live.readings.csv") if row["kind"] == "joules"]
    log = [f"{row['seconds']},{row['value']}" for row in polls]
    (folder / "log.csv").write_text("\n".join(["time (s),energy (J)", *log, ""]))
    played = read_rows(folder / "played.csv")
    curves = [curve for stream in live["gpu_history"]["streams"] for curve in stream["curves"]]
    shift = min(curve["start"][0] for curve in curves) - float(played[0]["start"])
    marks = [
        f"{row['name']},{float(row['start']) + shift:.7f},{float(row['end']) + shift:.7f}"
        for row in played
    ]
    (folder / "marks.csv").write_text("\n".join(["name,start,end", *marks, ""]))


def score(
    rows: list[dict[str, Any]], key: str, truth: dict[str, float]
) -> tuple[float, float, float]:
    """Misplaced, ± and the intervals that hold, all in percent."""
    found = [(row[key]["total"], truth[row["name"]]) for row in rows if row["name"] in truth]
    errors = [(abs(energy["value"] - true), energy["uncertainty"]) for energy, true in found]
    whole = sum(truth.values())
    return (
        100 * sum(error for error, _ in errors) / whole,
        100 * sum(width for _, width in errors) / whole,
        100 * sum(error <= width for error, width in errors) / len(truth),
    )


def compare(timeline: Path, seconds: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*PLAY.split(), *PLAYER.split(), seconds, str(timeline)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        result = json.loads((folder / "live.json").read_text())
        write_log_and_marks(folder, result)
        subprocess.run(ANALYZE.split(), cwd=folder, check=True)
        rows = read_rows(folder / "truth.csv")
        truth = {row["name"]: float(row["joules"]) for row in rows if row["kind"] == "kernel"}
        live = score(result["kernels"], "energy", truth)
        marks = score(
            json.loads((folder / "marks.json").read_text())["regions"], "energy_share", truth
        )
    is_met = live[0] <= 1.25 * marks[0] + 0.5 and live[2] >= 90
    figures = "{:.1f}, ± {:.1f}; {:.0f} % hold"
    print(
        f"{'live, ' + timeline.stem:44} {'met' if is_met else 'MISSED':6} {'as from marks':16} "
        f"{figures.format(*live)}. Marks: {figures.format(*marks)}",
        flush=True,
    )


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve()}:{os.environ['PATH']}"
    for path in sorted(Path(sys.argv[2]).resolve().glob("*.csv")):
        compare(path, sys.argv[3] if len(sys.argv) > 3 else "60")
