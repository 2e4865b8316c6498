#!/bin/sh
# Installs what the tests need with the system's package manager. With "lint", also what CI needs.
set -eu
lint=${1:-}

has() {
    for program in "$@"; do command -v "$program" >/dev/null || return 1; done
}

has_python() {
    python3 -c 'import ensurepip, os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null
}

if has cmake cc c++ gfortran mpicc mpirun git pkg-config localedef readelf && has_python &&
    pkg-config --exists cmocka jansson && [ -e /usr/share/i18n/locales/de_DE ] &&
    { [ -z "$lint" ] || has clang-format clang-tidy; }; then
    exit 0
fi

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
if has apt-get; then
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        build-essential gfortran cmake git pkg-config libcmocka-dev libjansson-dev locales \
        libopenmpi-dev openmpi-bin python3-dev python3-venv ${lint:+clang-format clang-tidy}
elif has dnf; then
    $as_root dnf install -y gcc gcc-c++ gcc-gfortran make cmake git pkgconf-pkg-config \
        libcmocka-devel jansson-devel glibc-locale-source diffutils openmpi-devel python3-devel \
        ${lint:+clang-tools-extra libasan libubsan libtsan}
elif has zypper; then
    $as_root zypper --non-interactive install gcc gcc-c++ gcc-fortran make cmake git pkg-config \
        libcmocka-devel libjansson-devel glibc-i18ndata openmpi4-devel python3-devel \
        ${lint:+clang-tools}
elif has pacman; then
    $as_root pacman -S --needed --noconfirm base-devel gcc-fortran cmake git cmocka jansson \
        openmpi python ${lint:+clang}
else
    echo "Install C, C++ and Fortran compilers, CMake, pkg-config, cmocka, jansson, MPI," \
        "Python's headers and locale sources." >&2
    exit 1
fi
