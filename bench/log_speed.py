"""`joulemark analyze` beside pandas, which reads and integrates the same log of nvidia-smi."""

import importlib.util
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ROWS = 2_000_000

# Its import is not counted, and it is told the columns and the format of the dates.
PANDAS = """
import sys, time, numpy, pandas
began = time.process_time()
log = pandas.read_csv(sys.argv[1], skipinitialspace=True, usecols=["timestamp", "power.draw [W]"])
stamps = pandas.to_datetime(log["timestamp"], format="%Y/%m/%d %H:%M:%S.%f")
seconds = (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
watts = log["power.draw [W]"].to_numpy()
joules = numpy.sum(numpy.diff(seconds) * (watts[1:] + watts[:-1]) / 2)
print(time.process_time() - began, joules)
"""


def write_log(path: Path) -> None:
    """An A100 at 100 rows a second, under a changing load."""
    generator = random.Random(1)
    with path.open("w") as log:
        log.write("timestamp, index, name, power.draw [W]\n")
        for update in range(ROWS // 10):
            second = update // 10
            time = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}.{update % 10}"
            rest = f"0, 0, NVIDIA A100-PCIE-40GB, {generator.uniform(60, 300):.2f}\n"
            log.writelines(f"2026/03/01 {time}{row}{rest}" for row in range(10))


def run(*command: str) -> tuple[str, float, float]:
    """Returns its output, CPU seconds and peak megabytes."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return output, usage.ru_utime + usage.ru_stime, 1.024e-3 * usage.ru_maxrss


def main() -> None:
    if not importlib.util.find_spec("pandas"):
        print("analyze is not compared with pandas, which is not installed")
        return
    with tempfile.TemporaryDirectory() as directory:
        log, result = Path(directory, "log.csv"), Path(directory, "result.json")
        write_log(log)
        _, seconds, megabytes = run(sys.argv[1], "analyze", "-q", str(log), "-o", str(result))
        output, _, their_megabytes = run(sys.executable, "-c", PANDAS, str(log))
        joules = json.loads(result.read_text())["energy"]["total"]["value"]
    their_seconds, their_joules = map(float, output.split())
    if abs(joules / their_joules - 1) > 0.01:
        sys.exit(f"analyze gives {joules} J, and pandas {their_joules} J")
    ratio = their_seconds / seconds
    verdict = "met" if ratio >= 2 else "MISSED"
    print(
        f"{'analyze, speed over that of pandas':44} {verdict:6} {'2 x':16} {ratio:.1f} x, "
        f"in {megabytes:.0f} MB for {their_megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
