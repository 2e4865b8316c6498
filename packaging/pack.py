"""Packs one build as a wheel, a tarball and a .deb, each with the libraries that it needs."""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from bundle import FOLDER, make_bundle, run

DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}

CONTROL = """\
Package: joulemark
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {kibibytes}
Depends: libc6 (>= {glibc})
Section: devel
Priority: optional
Description: time and energy of programs, functions and GPU kernels
 The joulemark command, its adapters, and the C library with its headers.
"""


def files_in(tree: Path) -> list[Path]:
    return [path for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]


def drop_foreign_search_paths(tree: Path) -> None:
    """conda's compiler makes every file search the toolchain's own folder."""
    for path in files_in(tree):
        if path.read_bytes().startswith(b"\x7fELF"):
            search = run("patchelf", "--print-rpath", path)
            if "$ORIGIN" in search:
                run("patchelf", "--set-rpath", "$ORIGIN", path)
            elif search:
                run("patchelf", "--remove-rpath", path)


def make_wheel(plain: Path, bundle: Path, glibc: str | None, work: Path, out: Path) -> Path:
    run("wheel", "unpack", "--dest", work / "wheel", plain)
    [tree] = (work / "wheel").iterdir()
    drop_foreign_search_paths(tree)
    shutil.copytree(bundle, tree / "joulemark" / FOLDER)
    run("wheel", "pack", "--dest-dir", work, tree)
    # There is nothing left to repair, but auditwheel gives only a tag that the files deserve.
    tag = f"manylinux_{glibc}_{platform.machine()}".replace(".", "_")
    wanted = ["--plat", tag, "--only-plat"] if glibc else []
    command = ["auditwheel", "repair", *wanted, "--wheel-dir", str(out), str(work / plain.name)]
    audit = subprocess.run(command, capture_output=True, text=True)
    if audit.returncode != 0:
        sys.exit(audit.stderr)
    [wheel] = out.glob("*.whl")
    return wheel


def make_tree(build: Path, bundle: Path, tree: Path) -> None:
    run("cmake", "--install", build, "--prefix", tree, "--strip")
    drop_foreign_search_paths(tree)
    [archive] = tree.rglob("libjoulemark.a")
    run("strip", "--strip-debug", archive)
    shutil.copytree(bundle, archive.parent / FOLDER)


def write_tar(path: Path, tree: Path, name: str) -> None:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
        return member

    # dpkg refuses the PAX format, which is Python's default.
    with tarfile.open(path, "w:gz", format=tarfile.GNU_FORMAT, compresslevel=6) as tar:
        tar.add(tree, name, filter=owned_by_root)


def make_deb(tree: Path, version: str, glibc: str, work: Path, out: Path) -> None:
    """With ar, since a manylinux image has no dpkg-deb."""
    data, control = work / "data", work / "control"
    shutil.copytree(tree, data / "usr", symlinks=True)
    (data / "usr/share/doc/joulemark/LICENSE").rename(data / "usr/share/doc/joulemark/copyright")
    # The loader searches /usr/lib anyway.
    [flags] = data.rglob("joulemark.pc")
    flags.write_text(re.sub(r" -Xlinker -rpath=\S+", "", flags.read_text()))

    architecture = DEBIAN_ARCHITECTURES.get(platform.machine(), platform.machine())
    control.mkdir()
    (control / "control").write_text(
        CONTROL.format(
            version=version,
            architecture=architecture,
            maintainer=os.environ.get("MAINTAINER", "joulemark"),
            kibibytes=sum(path.stat().st_size for path in files_in(data)) // 1024,
            glibc=glibc,
        )
    )
    (control / "triggers").write_text("activate-noawait ldconfig\n")
    members = [work / name for name in ["debian-binary", "control.tar.gz", "data.tar.gz"]]
    members[0].write_text("2.0\n")
    write_tar(members[1], control, ".")
    write_tar(members[2], data, ".")
    run("ar", "rcD", out / f"joulemark_{version}_{architecture}.deb", *members)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conda", type=Path, help="take the libraries from this environment")
    parser.add_argument("--glibc", help="fail unless the files run on this glibc, such as 2.28")
    parser.add_argument("build", type=Path, help="CMake's build folder")
    parser.add_argument("wheel", type=Path, help="the wheel that pip has built")
    parser.add_argument("out", type=Path, help="a new folder for the packages")
    asked = parser.parse_args()
    asked.out.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        bundle = make_bundle(work, asked.conda)
        wheel = make_wheel(asked.wheel, bundle, asked.glibc, work, asked.out)
        version = wheel.name.split("-")[1]
        glibc = ".".join(re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)[0])
        name = f"joulemark-{version}-linux-{platform.machine()}"
        make_tree(asked.build, bundle, work / name)
        write_tar(asked.out / f"{name}.tar.gz", work / name, name)
        make_deb(work / name, version, glibc, work, asked.out)


if __name__ == "__main__":
    main()
