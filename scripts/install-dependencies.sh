#!/bin/sh
# Installs what the tests need with the system's package manager. With "ci", also what CI needs.
set -eu
ci=${1:-}

has() {
    for program in "$@"; do command -v "$program" >/dev/null || return 1; done
}

has_python() {
    python3 -c 'import ensurepip, os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null
}

has_ci_tools() {
    has clang clang++ clang-format clang-tidy ninja abidw &&
        { ! has apt-get || { has hyperfine mold && [ -e /usr/include/trilinos/Kokkos_Core.hpp ]; }; } &&
        { has chromium || has chromium-headless-shell; } &&
        ls "$(clang --print-runtime-dir)"/libclang_rt.fuzzer* >/dev/null 2>&1
}

if has cmake cc c++ gfortran mpicc mpirun git pkg-config localedef readelf sqlite3 && has_python &&
    pkg-config --exists cmocka jansson libdw yajl zlib sqlite3 &&
    [ -e /usr/share/i18n/locales/de_DE ] &&
    { [ -z "$ci" ] || has_ci_tools; }; then
    exit 0
fi

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
if has apt-get; then
    $as_root apt-get update -qq
    # Ubuntu has no such package, and the browser's tests then skip.
    browser=$(apt-cache show chromium-headless-shell >/dev/null 2>&1 && echo chromium-headless-shell || true)
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        build-essential gfortran cmake git pkg-config libcmocka-dev libjansson-dev locales \
        libyajl-dev zlib1g-dev libsqlite3-dev sqlite3 \
        libdw-dev libopenmpi-dev openmpi-bin python3-dev python3-venv \
        ${ci:+clang libclang-rt-dev clang-format clang-tidy ninja-build abigail-tools $browser} \
        ${ci:+libtrilinos-kokkos-dev hyperfine mold} >/dev/null
elif has dnf; then
    $as_root dnf install -y gcc gcc-c++ gcc-gfortran make cmake git pkgconf-pkg-config \
        libcmocka-devel jansson-devel elfutils-devel glibc-locale-source diffutils \
        yajl-devel zlib-devel sqlite-devel sqlite openmpi-devel python3-devel \
        ${ci:+clang compiler-rt clang-tools-extra libtsan ninja-build libabigail}
elif has zypper; then
    $as_root zypper --non-interactive install gcc gcc-c++ gcc-fortran make cmake git pkg-config \
        libyajl-devel zlib-devel sqlite3-devel sqlite3 \
        libcmocka-devel libjansson-devel libdw-devel glibc-i18ndata openmpi4-devel python3-devel \
        ${ci:+clang clang-tools ninja libabigail-tools}
elif has pacman; then
    $as_root pacman -S --needed --noconfirm base-devel gcc-fortran cmake git cmocka jansson \
        yajl zlib sqlite libelf openmpi python ${ci:+clang compiler-rt ninja libabigail}
else
    echo "Install C, C++ and Fortran compilers, CMake, pkg-config, cmocka, jansson, libdw, MPI," \
        "yajl, zlib, SQLite, Python's headers and locale sources." >&2
    exit 1
fi
