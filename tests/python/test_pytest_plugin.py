"""The plug-in, under a real pytest: that of JOULEMARK_CLIENT_PYTHON, or else this Python's."""

import json
import os
import subprocess
import sys

from case import Case

PYTHON = os.environ.get("JOULEMARK_CLIENT_PYTHON", sys.executable)

# The plug-in's clock moves only when the tested code says so, and so do its figures.
CONFTEST = """
import itertools, os, types
from joulemark import pytest_plugin

now, ticks = [0.0], itertools.count()
pytest_plugin.time = types.SimpleNamespace(perf_counter=lambda: now[0])
pytest_plugin._others_cpu_seconds = lambda: now[0] * float(os.environ.get("CORES", 0))

def work(slower):
    now[0] += 0.06 * slower * (1 + 0.002 * (next(ticks) % 5))
    return 42
"""
TESTS = """
import os, pytest
from conftest import work

SLOWER = float(os.environ.get("SLOWER", 1))

def test_usual(joulemark_bench):
    assert joulemark_bench(work, slower=SLOWER) == 42

@pytest.mark.joulemark(fail_above="50%")
def test_lenient(joulemark_bench):
    joulemark_bench(work, SLOWER)

def test_wrong(joulemark_bench):
    assert joulemark_bench(work, 1) == int(os.environ.get("ANSWER", 42))
"""


class Plugin(Case):
    @classmethod
    def setUpClass(cls):
        cls.has_pytest = subprocess.run([PYTHON, "-c", "import pytest"], capture_output=True)

    def setUp(self):
        super().setUp()
        if self.has_pytest.returncode != 0:
            self.skipTest("pytest is not installed")

    def pytest(self, status, options, **variables):
        done = subprocess.run(
            [PYTHON, "-B", "-m", "pytest", "-p", "joulemark.pytest_plugin", *options.split()],
            cwd=self.directory,
            env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables},
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def saved(self):
        saved = json.loads((self.directory / "base.json").read_text())
        return {each["name"].partition("::")[2]: each for each in saved["benchmarks"]}

    def test_a_baseline_passes_the_same_code_and_fails_a_regression(self):
        (self.directory / "conftest.py").write_text(CONFTEST)
        (self.directory / "test_it.py").write_text(TESTS)
        gate = "--joulemark-metric time --joulemark-baseline base.json"
        self.pytest(1, "--joulemark-metric time --joulemark-save base.json", ANSWER="0")
        self.assertEqual(list(self.saved()), ["test_usual", "test_lenient"])
        output = self.pytest(0, gate)
        self.assertEqual(output.count("; passes: its time"), 2)
        self.assertIn("test_wrong has no baseline", output)

        output = self.pytest(1, gate + " --joulemark-save base.json", SLOWER="1.1")
        self.assertIn("test_usual FAILS: its time differs by +10.0%", output)
        self.assertIn("1 failed, 2 passed", output)
        self.assertAlmostEqual(self.saved()["test_usual"]["seconds"]["value"], 0.06024, 4)
        output = self.pytest(0, gate, SLOWER="1.1", CORES="2")
        self.assertIn("test_usual is inconclusive on a busy machine", output)

        self.assertIn(
            "energy is missing", self.pytest(1, "--joulemark-baseline base.json -k usual")
        )
        self.assertIn("not a baseline", self.pytest(4, "--joulemark-save test_it.py"))

    def test_energy_is_per_call_and_the_command_opens_the_baseline(self):
        (self.directory / "test_it.py").write_text(
            "import time\ndef test_rest(joulemark_bench): joulemark_bench(time.sleep, 0.02)\n"
        )
        self.pytest(0, "--joulemark-runs 3 --joulemark-save base.json", JOULEMARK_CHANNELS="cpu")
        rest = self.saved()["test_rest"]
        self.assertAlmostEqual(rest["joules"]["value"] / rest["seconds"]["value"], 40, delta=8)
        report = ["joulemark", "report", "base.json", "base.json", "--fail-above", "900%"]
        table = subprocess.check_output(report, cwd=self.directory, text=True)
        self.assertIn('"test_it.py::test_rest" passes: its energy', table)
