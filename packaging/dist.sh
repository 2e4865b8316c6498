#!/bin/sh
# What `make dist` runs: compiles once, packs the result three ways, and tries each package.
# Usage: dist.sh WORK_FOLDER OUTPUT_FOLDER auto|conda|system
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$1" "$2"
work=$(cd "$1" && pwd) out=$(cd "$2" && pwd) toolchain=$3
oldest_glibc=2.28
own_glibc=$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

fail() {
    echo "make dist: $*" >&2
    exit 1
}

# A download that was cut off has no stamp, and is made again.
fetch() {
    folder=$work/$1
    shift
    [ "$(cat "$folder/fetched" 2>/dev/null)" != "$*" ] || return 0
    echo "Fetching from conda-forge into $folder: $*"
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/fetched"
}

if [ "$toolchain" = auto ]; then
    toolchain=system
    [ "${own_glibc#2.}" -le "${oldest_glibc#2.}" ] || toolchain=conda
fi
case $toolchain in
conda)
    command -v micromamba >/dev/null ||
        fail "this system has glibc $own_glibc. To build for $oldest_glibc, install micromamba or work" \
            "in a manylinux_2_28 image. \`make dist TOOLCHAIN=system\` builds for systems like this one."
    machine=$(uname -m)
    platform=linux-$(echo "$machine" | sed 's/x86_64/64/')
    # Later builds of SQLite may need ICU, which is larger than all the rest.
    fetch toolchain "gcc_impl_$platform=13" "sysroot_$platform=$oldest_glibc" python=3.9 \
        elfutils jansson yajl zlib libsqlite=3.50
    fetch newest-python python pip
    conda=$work/toolchain
    # GNU libiconv comes with those, and its header would hide glibc's.
    rm -f "$conda/include/iconv.h"
    export CC="$conda/bin/$machine-conda-linux-gnu-gcc" CMAKE_PREFIX_PATH="$conda"
    export OLD_GLIBC="$conda/$machine-conda-linux-gnu/sysroot/lib64"
    oldest_python=$conda/bin/python python=$work/newest-python/bin/python
    set -- --conda "$conda" --glibc $oldest_glibc
    ;;
system)
    python=${PYTHON:-python3} oldest_python=${PYTHON:-python3}
    set --
    ;;
*) fail "TOOLCHAIN is $toolchain, but must be auto, conda or system." ;;
esac

tools=$work/tools-$toolchain
echo "Fetching from PyPI into $tools:" $(cat "$source/packaging/tools.txt")
"$python" -m venv "$tools"
"$tools/bin/pip" install --quiet --requirement "$source/packaging/tools.txt"
export PATH="$tools/bin:$PATH"

echo "Compiling"
build=$work/build-$toolchain
rm -rf "$work/plain" "$work/packed"
pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$work/plain" \
    --config-settings build-dir="$build" "$source"

echo "Packing"
python -B "$source/packaging/pack.py" "$@" "$build" "$work"/plain/*.whl "$work/packed"

echo "Checking"
sh "$source/tests/dist/check.sh" "$work/packed" "$oldest_python" "$python"
for package in "$work"/packed/*; do
    mv "$package" "$out"
    echo "$out/${package##*/}"
done
