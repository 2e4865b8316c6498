#!/bin/sh
# Installs the package into clean environments, from a wheel and from a git URL, outside the checkout.
set -eu
source=$1 python=$2
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 JOULEMARK_CHANNELS=none
# Twice as fast to build, and it is the packaging that is tested.
export SKBUILD_CMAKE_BUILD_TYPE=Debug

"$python" -m venv builder
builder/bin/pip download -q --retries 1 scikit-build-core -d downloads || {
    echo "skipped, because pip cannot fetch the build back end"
    exit 77
}

# A repository of the files as they are now, committed or not.
mkdir repository
(cd "$source" && tar cf - CMakeLists.txt LICENSE README.md pyproject.toml bindings cli cmake include src) |
    tar xf - -C repository
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm test

check() {
    "$python" -m venv "$1"
    "$1/bin/pip" install -q "$2"
    "$1/bin/joulemark" run -- "$1/bin/python" "$source/examples/words.py" 2>&1 | grep -q 'peak memory'
    "$1/bin/joulemark" run -- "$1/bin/python" -c 'import joulemark
with joulemark.region("installed"): pass' 2>&1 | grep -q '^  installed'
    ls "$1"/lib/*/site-packages/joulemark/py.typed >/dev/null
}

builder/bin/pip wheel -q ./repository -w wheels
check from-wheel wheels/joulemark-*.whl
check from-git "git+file://$place/repository"
