"""Runs every command and every piece of code in the README and the manual, on the simulator."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["JOULEMARK_BUILD"])
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
LIBRARY_FOLDERS = [str(BUILD / folder) for folder in (".", "adapters/mpi", "bindings/fortran")]
LINK = " ".join(f"-L{folder}" for folder in LIBRARY_FOLDERS)
HAS_MPI = (BUILD / "adapters/mpi").exists()
CLIENT_PYTHON = os.environ.get("JOULEMARK_CLIENT_PYTHON", sys.executable)
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": f"{BUILD}/python",
    "LD_LIBRARY_PATH": ":".join([*LIBRARY_FOLDERS, os.environ["LD_LIBRARY_PATH"]]),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "TEXTFILE_DIR": ".",
    "TZ": "UTC",
}

# Two ranks of whatever follows a launcher's own options.
LAUNCHER = """until [ "$1" = joulemark ] || [ -x "./${1#./}" ]; do shift; done
PMI_RANK=1 PMI_SIZE=2 "$@" &
PMI_RANK=0 PMI_SIZE=2 "$@" && wait $!"""

# What the examples take for granted. The tutorials' programs are built at a small size, and a
# `watch` without an end gets a Ctrl-C. Other tests do the installing.
STAND_INS = {
    **dict.fromkeys(("mpirun", "srun", "torchrun"), LAUNCHER),
    "solver": "sleep 0.2",
    "solver-old": "sleep 0.2",
    "solver-new": "sleep 0.02",
    "cc": f'exec {shutil.which("cc")} -DBODIES=2000 "$@"',
    "mpicc": f'exec {shutil.which("mpicc")} -DNUMBERS=20000 "$@"',
    "pkg-config": f"echo -I{SOURCE}/include {LINK} -ljoulemark",
    "python": f'exec {sys.executable} "$@"',
    "pip": '[ "$1" = install ]',
    "make": f'exec {shutil.which("make")} -C {SOURCE} --dry-run "$@"',
    "nvidia-smi": "echo 'timestamp, index, name, power.draw.instant [W]'; "
    "seq -f '2026/03/01 10:00:%06.3f, 0, NVIDIA H100, 80 W' 0 0.01 3",
    "joulemark": '[ "$1" != watch ] || limit="timeout -s INT --preserve-status 1"\n'
    f'exec $limit {BUILD}/joulemark "$@"',
}
FILES = {"train.py": "", "big.tar": "text " * 400_000, "kernels.csv": "start,end\n1,2\n"}
LINKS = {"build": BUILD, "examples": SOURCE / "examples", "tests": SOURCE / "tests"}

# It needs PyTorch, so it has a test of its own.
LANGUAGE_MODEL = "examples/distilgpt2.py"

C_FRAME = """#include <joulemark.h>
#include <unistd.h>
int arguments;
void work(void) {{ usleep(100000); }}
void launch_kernel(void *arg) {{ usleep(arg ? 1000 : 0); }}
{head}
int main(void) {{ {before}
{body}
{after} return *jm_last_error() && fprintf(stderr, "%s", jm_last_error()); }}
"""


def blocks(*languages, pages=PAGES):
    for page in pages:
        for found in re.finditer(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
            if found[1] in languages or not languages:
                yield page.name, found[1], found[2]


def commands_and_output(console):
    """The commands of a `console` block, and the lines that it shows them to print."""
    command = r"^\$ ((?:.*\\\n)*.*\n)"
    shown = re.sub(command, "", console, flags=re.M).splitlines()
    return "".join(re.findall(command, console, re.M)), shown


def row_pattern(line):
    """Matches a line with the same first cell, or a sentence that is the same up to its figures."""
    label = re.match(r" *\S.*?(?=  | [-+]?\d+\.\d|$)", line)[0]
    return rf"(?m)^ *{re.escape(label.strip())}(?!\w)"


def can_import(python, *modules):
    check = (
        "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
    )
    return subprocess.run([python, "-c", check, *modules]).returncode == 0


class Docs(unittest.TestCase):
    def setUp(self):
        self.enter_new_place()

    def enter_new_place(self):
        self.place = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.place)
        for name, target in LINKS.items():
            (self.place / name).symlink_to(target)
        for name, text in FILES.items():
            (self.place / name).write_text(text)
        for name, script in STAND_INS.items():
            (self.place / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.place / name).chmod(0o755)

    def run_script(self, script, seconds=300):
        environment = {**ENVIRONMENT, "PATH": f"{self.place}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.place,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=seconds,
        )
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def each(self, language, least):
        found = list(blocks(language))
        self.assertGreaterEqual(len(found), least)
        return [code for _, _, code in found]

    def follow(self, page):
        """Runs a page's commands in their order, and finds the rows that it shows in the output."""
        found = list(blocks("sh", "console", pages=[SOURCE / page]))
        for _, language, code in found:
            if LANGUAGE_MODEL in code:
                continue
            script, shown = commands_and_output(code) if language == "console" else (code, [])
            output = self.run_script(script)
            if "joulemark profile" in script and re.search("PERFMON|perf_event_paranoid", output):
                print(f"{page}: perf is refused here, so shown rows are not checked")
                continue
            for line in shown:
                if line.strip() not in ("", "..."):
                    self.assertRegex(output, row_pattern(line), f"{page}: {script}")
        return len(found)

    def test_no_block_escapes(self):
        for page, language, _ in blocks():
            self.assertIn(language, ["sh", "console", "c", "python", "py", "fortran", "yaml"], page)

    def test_readme(self):
        self.run_script("cc -O2 -g -pthread examples/nbody.c -lm -o nbody")
        self.assertGreaterEqual(self.follow("README.md"), 3)

    def test_the_demo_is_what_the_readme_opens_with(self):
        command, _ = commands_and_output(next(blocks("console"))[2])
        arguments = command.strip().removeprefix("joulemark ")
        self.assertIn(f'"{arguments}"', (SOURCE / "scripts/demo.sh").read_text())

    def test_cpu_tutorial(self):
        self.assertGreaterEqual(self.follow("docs/tutorial-cpu.md"), 4)

    def test_gpu_tutorial(self):
        self.assertGreaterEqual(self.follow("docs/tutorial-gpu.md"), 2)

    def test_gpu_tutorial_with_pytorch(self):
        if not can_import(CLIENT_PYTHON, "torch", "transformers"):
            self.skipTest("torch and transformers are not installed")
        output = self.run_script(f"{CLIENT_PYTHON} -B {LANGUAGE_MODEL}", seconds=900)
        for row in "J/token", "generating takes", "h.5", "lm_head":
            self.assertIn(row, output)

    def test_mpi_tutorial(self):
        if not HAS_MPI:
            self.skipTest("MPI is not installed")
        (self.place / "mpirun").unlink()
        self.assertGreaterEqual(self.follow("docs/tutorial-mpi.md"), 3)

    def test_gate_tutorial(self):
        self.assertGreaterEqual(self.follow("docs/tutorial-gate.md"), 2)

    def test_commands_of_the_reference(self):
        count = 0
        for page in PAGES:
            if not page.name.startswith(("README", "tutorial-")):
                with self.subTest(page.name):
                    self.enter_new_place()
                    count += self.follow(page.relative_to(SOURCE))
        self.assertGreaterEqual(count, 8)

    def test_c(self):
        for code in self.each("c", 6):
            with_mpi = "joulemark_mpi.h" in code
            if with_mpi and not HAS_MPI:
                continue
            if "int main" not in code:
                head = re.match(r"(#include.*\n|static .*\n\{\n(?: .*\n)*\}\n|\n)*", code)[0]
                code = C_FRAME.format(
                    head=head,
                    body=code.removeprefix(head),
                    before="MPI_Init(NULL, NULL);" if with_mpi else "",
                    after="MPI_Finalize();" if with_mpi else "",
                )
            (self.place / "code.c").write_text(code)
            compiler, library = ("mpicc", "-ljoulemark-mpi") if with_mpi else ("cc", "")
            self.run_script(
                f"{compiler} -Wall -Werror -I{SOURCE}/include code.c {LINK} {library} -ljoulemark"
            )
            self.run_script("./a.out")

    def test_python(self):
        tutorial = (SOURCE / LANGUAGE_MODEL).read_text()
        for page, _, code in blocks("python"):
            if page == "tutorial-gpu.md":
                self.assertIn(code, tutorial)
                continue
            if re.search(r"^(import|from) (torch|joulemark\.\w+)", code, re.M):
                compile(code, "the manual", "exec")  # tests/python has those that need PyTorch
                continue
            self.run_script(f"python -B -c {shlex.quote(code)}")

    def test_tests_for_pytest(self):
        if not can_import(CLIENT_PYTHON, "pytest"):
            self.skipTest("pytest is not installed")
        for code in self.each("py", 1):
            (self.place / "test_it.py").write_text(code)
            self.run_script(
                f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {CLIENT_PYTHON} -B -m pytest "
                "-p joulemark.pytest_plugin --joulemark-runs 3 test_it.py"
            )

    def test_workflow(self):
        for name, script in ("old", "seq 1000000"), ("new", "true"):
            (self.place / name).mkdir()
            (self.place / name / "solver").write_text(f"#!/bin/sh\n{script}\n")
            (self.place / name / "solver").chmod(0o755)
        for workflow in self.each("yaml", 1):
            script = re.search(r"run: \|\n((?: {10}.*\n)+)", workflow)[1]
            self.run_script(f"GITHUB_STEP_SUMMARY=summary\n{script}")
            self.assertIn('**Gate: "branch" passes', (self.place / "summary").read_text())

    def test_fortran(self):
        if not (BUILD / "tests/old_mpi").exists():
            self.skipTest("Fortran with MPI was not built")
        for code in self.each("fortran", 1):
            uses, body = code.split("\n", 1)
            (self.place / "code.f90").write_text(
                f"use mpi_f08\n{uses}\ninteger status\ncall MPI_Init()\n"
                f"{body}call MPI_Finalize()\nend\n"
            )
            modules = next(BUILD.glob("bindings/fortran/**/joulemark.mod")).parent
            self.run_script(
                f"mpif90 -I{modules} code.f90 {LINK} -ljoulemark-fortran -ljoulemark-mpi "
                "-ljoulemark; ./a.out; test -s job.json"
            )

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(
                r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()
            ):
                linked = page.parent / target if target else page
                self.assertTrue(linked.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
                    self.assertIn(
                        anchor, [re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings]
                    )

    def test_named_functions_and_variables_exist(self):
        code = "".join(
            path.read_text()
            for folder in ("include", "src", "cli", "adapters", "bindings/fortran", "tests/sim")
            for path in (SOURCE / folder).rglob("*")
            if path.is_file()
        )
        for name in ("CMakeLists.txt", "cmake/optional.cmake", "cmake/install.cmake", ".ci/run"):
            code += (SOURCE / name).read_text()
        name = r"(?:\b|(?<=-D))(?:jm|JM|JOULEMARK)_\w+"
        known = set(re.findall(name, code))
        for page in PAGES:
            self.assertEqual(set(re.findall(name, page.read_text())) - known, set(), page.name)


class TwoAtATime(unittest.TestSuite):
    """The examples spend most of their time asleep or waiting for a sensor."""

    def run(self, result, debug=False):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda test: test(result), self))
        return result


def load_tests(loader, tests, pattern):
    return TwoAtATime(loader.loadTestsFromTestCase(Docs))


if __name__ == "__main__":
    unittest.main()
