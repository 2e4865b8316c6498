#!/bin/sh
# Installs what the tests need with the system's package manager. With "lint", also what CI needs.
set -eu
lint=${1:-}

has() {
    for program in "$@"; do command -v "$program" >/dev/null || return 1; done
}

if has cmake cc c++ pkg-config localedef readelf && pkg-config --exists cmocka jansson &&
    [ -e /usr/share/i18n/locales/de_DE ] && { [ -z "$lint" ] || has clang-format clang-tidy; }; then
    exit 0
fi

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
if has apt-get; then
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        build-essential cmake pkg-config libcmocka-dev libjansson-dev locales \
        ${lint:+clang-format clang-tidy}
elif has dnf; then
    $as_root dnf install -y gcc gcc-c++ make cmake pkgconf-pkg-config libcmocka-devel \
        jansson-devel glibc-locale-source diffutils ${lint:+clang-tools-extra libasan libubsan libtsan}
elif has zypper; then
    $as_root zypper --non-interactive install gcc gcc-c++ make cmake pkg-config libcmocka-devel \
        libjansson-devel glibc-i18ndata ${lint:+clang-tools}
elif has pacman; then
    $as_root pacman -S --needed --noconfirm base-devel cmake cmocka jansson ${lint:+clang}
else
    echo "Install a C and C++ compiler, CMake, pkg-config, cmocka, jansson and locale sources." >&2
    exit 1
fi
