#!/bin/sh
# Checks the format of all the code, and runs clang-tidy on it.
set -eu
build=$1 jobs=$2
folders="include src cli tests bench examples check-gpu"
find $folders -name '*.[ch]' -o -name '*.cu' | xargs clang-format --dry-run --Werror
find $folders -name '*.c' | xargs -n 1 -P "$jobs" clang-tidy -p "$build" --quiet >"$build/tidy.log" 2>&1 || {
    grep -v 'warnings\? generated' "$build/tidy.log"
    exit 1
}
