"""What the tests of the Python package share. They expect one simulated socket and one H100."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import joulemark


class Case(unittest.TestCase):
    def setUp(self):
        joulemark.reset()
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(joulemark.synchronise, False)
        self.directory = Path(directory.name)

    def run_script(self, text, *command, **variables):
        (self.directory / "script.py").write_text(textwrap.dedent(text))
        return subprocess.run(
            [*command, sys.executable, "script.py"],
            cwd=self.directory,
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            check=True,
            timeout=120,
        )


def calls():
    """The calls of each path so far."""
    result = joulemark.result()
    assert not any(region.to_dict()["open_calls"] for region in result.walk())
    return {region.path: region.calls for region in result.walk()}


def needs(package):
    return unittest.skipUnless(importlib.util.find_spec(package), f"{package} is not installed")
