#!/bin/sh
# Builds a wheel from a git URL, as `pip install` does, and tries it outside the checkout.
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
(cd "$source" && tar cf - CMakeLists.txt LICENSE README.md pyproject.toml adapters bindings cli cmake include src) |
    tar xf - -C repository
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm test

builder/bin/pip wheel -q "git+file://$place/repository" -w wheels
"$python" -m venv user
user/bin/pip install -q wheels/joulemark-*.whl
user/bin/joulemark run -- user/bin/python "$source/examples/words.py" 2>&1 | grep -q 'peak memory'
user/bin/joulemark run -- user/bin/python -c 'import joulemark
with joulemark.region("installed"): pass' 2>&1 | grep -q '^  installed'
ls user/lib/*/site-packages/joulemark/py.typed >/dev/null
grep -q joulemark.pytest_plugin user/lib/*/site-packages/joulemark-*/entry_points.txt

# The command finds the adapters, and they find the library.
user/bin/joulemark profile --by ranges -- user/bin/python -c 'import ctypes, os
kokkos = ctypes.CDLL(os.environ["KOKKOS_TOOLS_LIBS"])
kokkos.kokkosp_push_profile_region(b"adapted")
kokkos.kokkosp_pop_profile_region()' 2>&1 | grep -q '^  adapted'
