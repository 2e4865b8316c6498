"""Runs every command and every piece of code in the README and the manual, on the simulator."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["JOULEMARK_BUILD"])
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
LINK = f"-L{BUILD} -L{BUILD}/adapters/mpi -L{BUILD}/bindings/fortran"
ENVIRONMENT = {
    **os.environ,
    "PYTHONPATH": f"{BUILD}/python",
    "LD_LIBRARY_PATH": ":".join([*LINK.replace("-L", "").split(), os.environ["LD_LIBRARY_PATH"]]),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "TEXTFILE_DIR": ".",
    "TZ": "UTC",
}

# Two ranks of whatever follows a launcher's own options.
LAUNCHER = """until [ "$1" = joulemark ] || [ -x "./${1#./}" ]; do shift; done
PMI_RANK=1 PMI_SIZE=2 "$@" &
PMI_RANK=0 PMI_SIZE=2 "$@" && wait $!"""

# What the examples take for granted. A `watch` without an end gets a Ctrl-C.
STAND_INS = {
    **dict.fromkeys(("mpirun", "srun", "torchrun"), LAUNCHER),
    "solver": "sleep 0.2",
    "solver-old": "sleep 0.2",
    "solver-new": "sleep 0.1",
    "python": f'exec {sys.executable} "$@"',
    "make": f'exec {shutil.which("make")} -C {SOURCE} --dry-run "$@"',
    "nvidia-smi": "echo 'timestamp, index, name, power.draw.instant [W]'; "
    "seq -f '2026/03/01 10:00:%06.3f, 0, NVIDIA H100, 80 W' 0 0.01 3",
    "joulemark": '[ "$1" != watch ] || limit="timeout -s INT --preserve-status 1"\n'
    f'exec $limit {BUILD}/joulemark "$@"',
}
FILES = {"train.py": "", "big.tar": "text " * 400_000, "kernels.csv": "start,end\n1,2\n"}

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


def blocks(language):
    for page in PAGES:
        for found in re.finditer(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
            if found[1] == language or language is None:
                yield page.name, found[1], found[2]


class Docs(unittest.TestCase):
    def setUp(self):
        self.place = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.place)
        (self.place / "build").symlink_to(BUILD)
        for name, text in FILES.items():
            (self.place / name).write_text(text)
        for name, script in STAND_INS.items():
            (self.place / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.place / name).chmod(0o755)

    def run_script(self, script):
        environment = {**ENVIRONMENT, "PATH": f"{self.place}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.place,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def each(self, language, least):
        found = list(blocks(language))
        self.assertGreaterEqual(len(found), least)
        return [code for _, _, code in found]

    def test_no_block_escapes(self):
        for page, language, _ in blocks(None):
            self.assertIn(language, ["sh", "console", "c", "python", "py", "fortran", "yaml"], page)

    def test_commands(self):
        for script in self.each("sh", 8):
            self.run_script(script)

    def test_shown_output_has_the_real_rows(self):
        for block in self.each("console", 1):
            command, *shown = block.splitlines()
            output = self.run_script(command.removeprefix("$ "))
            for line in filter(None, shown):
                self.assertIn(re.match(r" *\S+", line)[0] + " ", output)

    def test_c(self):
        for code in self.each("c", 6):
            with_mpi = "joulemark_mpi.h" in code
            if with_mpi and not (BUILD / "adapters/mpi").exists():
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
        tutorial = (SOURCE / "examples/distilgpt2.py").read_text()
        for page, _, code in blocks("python"):
            if page == "tutorial.md":
                self.assertIn(code, tutorial)
                continue
            if re.search(r"^(import|from) (torch|joulemark\.\w+)", code, re.M):
                compile(code, "the manual", "exec")  # tests/python has those that need PyTorch
                continue
            self.run_script(f"python -B -c {shlex.quote(code)}")

    def test_tests_for_pytest(self):
        python = os.environ.get("JOULEMARK_CLIENT_PYTHON", sys.executable)
        if subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode != 0:
            self.skipTest("pytest is not installed")
        for code in self.each("py", 1):
            (self.place / "test_it.py").write_text(code)
            self.run_script(
                f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {python} -B -m pytest "
                "-p joulemark.pytest_plugin --joulemark-runs 3"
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
        for name in ("CMakeLists.txt", "cmake/optional.cmake", ".ci/run"):
            code += (SOURCE / name).read_text()
        for page in PAGES:
            for name in re.findall(r"\b(?:jm|JM|JOULEMARK)_\w+", page.read_text()):
                self.assertTrue(re.search(rf"\b{name}\b", code), f"{page.name}: {name}")


if __name__ == "__main__":
    unittest.main()
