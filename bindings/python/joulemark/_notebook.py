"""The cell magic %%joulemark, for IPython and Jupyter."""

from __future__ import annotations

import itertools
from typing import Any

from . import _native
from ._profile import result
from ._results import RegionResult

_cell_numbers = itertools.count(1)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext joulemark` calls."""

    def measure_cell(line: str, cell: str) -> RegionResult:
        """Run the cell as a region, and show its time and energy with those of its own regions.

        `%%joulemark NAME` also keeps the result in the variable NAME.
        """
        variable = line.strip()
        if variable and not variable.isidentifier():
            raise ValueError(f"%%joulemark takes the name of a variable, not {variable!r}")
        # Each run has a region of its own, so that a second does not add to the first.
        name = f"cell {next(_cell_numbers)}"
        source = shell.transform_cell(cell)
        code = shell.compile(source, shell.compile.cache(source), "exec")
        with _native.region(name):
            shell.ex(code)
        found = next(region for region in result().walk() if region.name == name)
        if variable:
            shell.push({variable: found})
        return found

    shell.register_magic_function(measure_cell, "cell", "joulemark")
