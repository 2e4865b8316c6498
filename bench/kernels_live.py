"""The recorded timelines, played live through the CUPTI adapter, beside the same calls as marks.

One run gives both: `profile` traces the player, while `watch` logs the card for `analyze`.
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

PLAY = """
joulemark watch --interval 5ms -o log.csv >/dev/null 2>&1 & watcher=$!
sleep 2
joulemark profile --by kernels -q -o live.json -- \\
    sim-player --seconds "$2" --truth truth.csv --marks marks.csv "$1" >/dev/null
sleep 1; kill -INT $watcher; wait $watcher
joulemark analyze log.csv --marks marks.csv -o marks.json >/dev/null
"""


def score(rows: list[dict[str, Any]], key: str, truth: dict[str, float]) -> tuple[float, float, float]:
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
        command = ["joulemark-sim", "--gpu", "h100", "--", "sh", "-c", PLAY, "sh", str(timeline), seconds]
        subprocess.run(command, cwd=folder, check=True)
        rows = csv.DictReader((folder / "truth.csv").read_text().splitlines())
        truth = {row["name"]: float(row["joules"]) for row in rows if row["kind"] == "kernel"}
        live = score(json.loads((folder / "live.json").read_text())["kernels"], "energy", truth)
        marks = score(json.loads((folder / "marks.json").read_text())["regions"], "energy_share", truth)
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
