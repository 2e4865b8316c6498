"""python -m joulemark: runs a script or a module, and reports its time and energy."""

from __future__ import annotations

import argparse
import atexit
import os
import runpy
import sys

import joulemark


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m joulemark",
        usage="%(prog)s [--estimate] [-o FILE]... {SCRIPT | -m MODULE} [ARGUMENT...]",
        description="Run a Python program, and then print its time and energy, with those of "
        "its regions, on stderr. To include other processes, use `joulemark run -- python ...`.",
    )
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="also save the result, in the format that the extension names: .json, .html, .csv",
    )
    parser.add_argument(
        "--estimate",
        action="store_true",
        help="without a sensor: estimate energy from CPU time and the processor's model",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module")
    parser.add_argument("--version", action="version", version=joulemark.__version__)
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.program[:1] == ["--"]:
        del options.program[0]
    if not options.program:
        parser.error("name a script, or a module with -m")
    if not options.is_module and not os.path.exists(options.program[0]):
        parser.error(
            f"there is no file {options.program[0]!r}. For subcommands such as run and report, "
            "use the `joulemark` command"
        )
    return options


def _report(process: int, outputs: list[str]) -> None:
    if os.getpid() != process:
        return
    for path in (None, *outputs):
        try:
            joulemark.report(path)
        except joulemark.Error as error:
            print(f"joulemark: {error}", file=sys.stderr)


def main() -> None:
    options = _parse()
    # The program may change its directory.
    outputs = [path if path == "-" else os.path.abspath(path) for path in options.output]
    try:
        joulemark.init(estimate=options.estimate)
        # This refuses a path that cannot be written, before hours are spent on the program.
        for path in outputs:
            joulemark.report_every(path.replace("%", "%%"), 3600)
            joulemark.report_every(None)
    except joulemark.Error as error:
        sys.exit(f"joulemark: {error}")
    # Registered first, it runs after the program's threads and its own exit handlers.
    atexit.register(_report, os.getpid(), outputs)
    sys.argv = options.program
    if options.is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
