#!/bin/sh
# Builds the README's C example against the joulemark under a prefix, as docs/install.md says, and
# runs it. Usage: example.sh PREFIX. It works in the current folder.
set -eu
prefix=$1 source=$(dirname "$0")/../..
unset LD_LIBRARY_PATH
export JOULEMARK_CHANNELS=none PKG_CONFIG_PATH="$(dirname "$(find "$prefix" -name joulemark.pc)")"
rm -rf example && mkdir example
awk '/^```c$/ { inside = 1; next } inside && /^```/ { exit } inside' "$source/README.md" >example/solver.c
cd example
region=$(sed -n 's/.*jm_begin("\([^"]*\)").*/\1/p' solver.c | head -n 1)

# LOADER_PATH stands for the folders that the loader searches anyway, such as /usr/lib.
reports() {
    LD_LIBRARY_PATH=${LOADER_PATH:-} "$1" >report 2>&1 && grep -q "^  ${region:?}" report ||
        { echo "the README's example, built with $2 against $prefix, says:" && cat report && exit 1; }
}

# With eval, since pkg-config escapes the spaces in a path.
eval "${CC:-cc} solver.c $(pkg-config --cflags --libs joulemark)"
reports ./a.out pkg-config

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(solver C)
find_package(joulemark REQUIRED)
add_executable(solver solver.c)
target_link_libraries(solver joulemark::joulemark)
END
cmake -S . -B build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build build >/dev/null
reports build/solver CMake
