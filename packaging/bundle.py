"""Copies the libraries that the command loads, with those that they need and all their licences."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# src/base/libraries.c looks for these, in this folder.
LOADED = ["libjansson.so.4", "libdw.so.1", "libyajl.so.2", "libz.so.1", "libsqlite3.so.0"]
FOLDER = "joulemark-libs"

ON_EVERY_SYSTEM = re.compile(r"(ld-linux.*|ld64|lib(c|m|dl|rt|pthread|gcc_s))\.so")

NOTICE = """\
The libraries in this folder are not part of joulemark, and keep their own licences, which are in
licenses/. Each was copied from the package below, and only its search path was changed. That
package's distributor provides the source. elfutils (libdw and libelf) is under the LGPL, and its
source is also at https://sourceware.org/elfutils/ftp/.

You may replace any of them. If you delete the folder, joulemark uses the system's libraries.

"""


@dataclass
class Package:
    name: str
    description: str
    licences: list[Path]


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def find_library(name: str, conda: Path | None) -> Path:
    compiler = os.environ.get("CC", "cc").split()
    path = conda / "lib" / name if conda else Path(run(*compiler, f"-print-file-name={name}"))
    if not path.is_absolute() or not path.exists():
        sys.exit(f"make dist: {name} is not installed. `make deps` installs it.")
    return path.resolve()


def find_gpl() -> Path:
    share = Path("/usr/share")
    for pattern in ["common-licenses/GPL-3", "licenses/**/GPL-3.0*", "licenses/**/COPYING3"]:
        for path in share.glob(pattern):
            return path
    sys.exit(f"make dist: the text of the GPL 3, which must go with libdw, is not in {share}.")


def conda_package(library: Path, conda: Path) -> Package:
    records = (json.loads(path.read_text()) for path in conda.glob("conda-meta/*.json"))
    record = next(each for each in records if f"lib/{library.name}" in each["files"])
    info = Path(record["extracted_package_dir"], "info")
    if not info.is_dir():
        sys.exit(f"make dist: micromamba's cache has lost {info}. Delete {conda}, and try again.")
    licences = [path for path in info.glob("licenses/**/*") if path.is_file()]
    # The LGPL 3 is a list of additions to the GPL 3, and asks for a copy of both.
    if "LGPL-3" in record["license"]:
        licences.append(find_gpl())
    description = "{name} {version} {build} of conda-forge ({license})".format(**record)
    return Package(record["name"], description, licences)


def debian_package(library: Path) -> Package:
    multiarch_file = f"*/{library.parent.name}/{library.name}"
    name = run("dpkg-query", "--search", multiarch_file).split(": ")[0]
    description = run("dpkg-query", "--show", "--showformat=${Package} ${Version} (deb)", name)
    name = name.split(":")[0]
    terms = Path("/usr/share/doc", name, "copyright")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", terms.read_text())
    return Package(name, description, [terms, *filter(Path.exists, map(Path, set(cited)))])


def rpm_package(library: Path) -> Package:
    query = ["rpm", "--query", "--file", str(library)]
    description = run(*query, "--queryformat=%{NAME} from %{SOURCERPM} (%{LICENSE})")
    files = map(Path, run(*query, "--licensefiles").splitlines())
    return Package(description.split()[0], description, [path for path in files if path.is_file()])


def package_of(library: Path, conda: Path | None) -> Package:
    if conda:
        return conda_package(library, conda)
    if shutil.which("dpkg-query"):
        return debian_package(library)
    if shutil.which("rpm"):
        return rpm_package(library)
    sys.exit("make dist: finding licences takes dpkg or rpm. Try `make dist TOOLCHAIN=conda`.")


def with_dependencies(names: Iterable[str], conda: Path | None) -> dict[str, Path]:
    found: dict[str, Path] = {}
    wanted = list(names)
    while wanted:
        name = wanted.pop()
        if name not in found and not ON_EVERY_SYSTEM.match(name):
            found[name] = find_library(name, conda)
            wanted += run("patchelf", "--print-needed", found[name]).split()
    return found


def make_bundle(parent: Path, conda: Path | None) -> Path:
    folder = parent / FOLDER
    folder.mkdir()
    notice = NOTICE
    for name, library in sorted(with_dependencies(LOADED, conda).items()):
        shutil.copyfile(library, folder / name)
        # Unlike a RUNPATH, this comes before the LD_LIBRARY_PATH that a cluster's modules set.
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", folder / name)
        package = package_of(library, conda)
        notice += f"{name}: {package.description}\n"
        for licence in package.licences:
            copy = folder / "licenses" / package.name / licence.name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(licence, copy)
    (folder / "NOTICE").write_text(notice)
    return folder
