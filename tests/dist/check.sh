#!/bin/sh
# Installs the wheel, the tarball and the .deb outside the checkout, and uses each.
# Usage: check.sh PACKAGES_FOLDER PYTHON...
# With OLD_GLIBC, the folder of another C library, everything also runs on that one.
set -eu
here=$(cd "$(dirname "$0")" && pwd) packages=$(cd "$1" && pwd)
shift
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
unset PYTHONPATH LD_LIBRARY_PATH JOULEMARK_ADAPTERS CMAKE_PREFIX_PATH
export JOULEMARK_CHANNELS=none TZ=UTC PIP_DISABLE_PIP_VERSION_CHECK=1

fail() {
    echo "$subject: $*. The last output was:" >&2
    cat output >&2
    exit 1
}

# Runs the command, and looks for a pattern in all that it prints.
says() {
    pattern=$1
    shift
    "$@" >output 2>&1 || fail "\`$*\` failed"
    grep -q "$pattern" output || fail "\`$*\` did not print \"$pattern\""
}

${CC:-cc} -g -O1 "$here/program.c" -o program -ldl
{
    echo "timestamp, name, power.draw [W]"
    for second in 0 1 2 3 4; do echo "2026/01/01 00:00:0$second.000, NVIDIA A100-PCIE-40GB, 100 W"; done
} >log.csv
echo '{"baseTimeNanoseconds": 1767225600000000000, "traceEvents": [{"ph": "X", "cat": "kernel", "name": "gemm",
    "pid": 0, "tid": 7, "ts": 1e6, "dur": 2e6, "args": {"device": 0, "stream": 7}}]}' | gzip >trace.json.gz

# Usage: try_command COMMAND [LOADER...]
try_command() {
    command=$1
    shift
    says '^joulemark [0-9]' env LD_DEBUG=libs "$@" "$command" --version
    for library in libjansson libdw libelf libyajl libz libsqlite3; do
        grep -q "calling init: .*/joulemark-libs/$library\.so" output || fail "its own $library was not used"
    done
    says '^  adapted' "$@" "$command" profile -o result.json -- "$@" ./program
    if grep -q 'there are no functions' output; then
        echo "$subject: function names were not checked, since this machine allows no sampling"
    else
        says 'program\.c' cat result.json
        says keep_busy "$@" "$command" report result.json
    fi
    says gemm "$@" "$command" analyze log.csv --marks trace.json.gz
}

# Usage: try COMMAND TREE
try() {
    try_command "$1"
    [ -z "${OLD_GLIBC:-}" ] || try_command "$1" "$(ls "$OLD_GLIBC"/ld-2.*.so)" --library-path "$OLD_GLIBC"
    says '^libdw' find "$2" -name NOTICE -exec cat {} +
    says 'GNU LESSER GENERAL' find "$2" -path '*/joulemark-libs/licenses/*' -type f -exec cat {} +
    find "$2" -type f \( -name '*.so*' -o -path '*/bin/joulemark' \) -exec readelf -d {} + >output
    ! grep -qE 'PATH.*(\[|:)/' output || fail "a file searches a folder of the machine that built it"
    echo "$subject: works${OLD_GLIBC:+, also on the old glibc}"
}

for python in "$@"; do
    subject="the wheel, under $("$python" --version)"
    rm -rf venv
    "$python" -m venv venv
    venv/bin/pip install --quiet --no-compile --no-index "$packages"/*.whl
    says '^  installed' venv/bin/joulemark run -- venv/bin/python -c 'import joulemark, sys
before = sys.getrefcount(None)
for _ in range(10000):
    with joulemark.region("installed"):
        joulemark.work("step", 1)
assert sys.getrefcount(None) > before - 1000'
    try "$place/venv/bin/joulemark" venv
done

subject="the tarball"
mkdir "with space" links
tar -xf "$packages"/*.tar.gz -C "with space" --strip-components 1
ln -s "../with space/bin/joulemark" links/joulemark
sh "$here/example.sh" "$place/with space"
try links/joulemark "with space"

subject="the .deb"
mkdir root
if command -v dpkg-deb >/dev/null; then
    dpkg-deb --extract "$packages"/*.deb root
else
    ar p "$packages"/*.deb data.tar.gz | tar -xz -C root
fi
LOADER_PATH=$place/root/usr/lib sh "$here/example.sh" "$place/root/usr"
try root/usr/bin/joulemark root
