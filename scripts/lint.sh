#!/bin/sh
# Checks the format of all the code, and runs the linters on it.
set -eu
build=$1 jobs=$2
folders="include src cli tests bench bindings examples adapters tools packaging"
find $folders -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.cu' -o -name '*.js' |
    xargs clang-format --dry-run --Werror

tools=$build/python-tools
if ! cmp -s scripts/python-tools.txt "$tools/installed.txt"; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install -q --disable-pip-version-check -r scripts/python-tools.txt
    cp scripts/python-tools.txt "$tools/installed.txt"
fi
"$tools/bin/ruff" format -q --no-cache --check $folders
"$tools/bin/ruff" check -q --no-cache $folders
"$tools/bin/mypy" --cache-dir "$build/mypy"

# The largest first, so that the cores finish together.
ls -S $(find $folders -name '*.c' -o -name '*.cpp') |
    xargs -n 1 -P "$jobs" clang-tidy -p "$build" --quiet >"$build/tidy.log" 2>&1 || {
    grep -v 'warnings\? generated' "$build/tidy.log"
    exit 1
}
