#!/bin/sh
# Builds a wheel from a git URL, as `pip install` does, and then packs and checks as `make dist`
# does. To be quick it uses the objects of the tests' build, and so this system's C library.
# Usage: test.sh SOURCE BUILD PYTHON
set -eu
source=$1 build=$2 python=$3
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 JOULEMARK_CHANNELS=none SKBUILD_CMAKE_BUILD_TYPE=None

if "$build/joulemark" --version 2>&1 >/dev/null | grep .; then
    echo "skipped, because the packages need every optional library"
    exit 77
fi
"$python" -m venv tools
tools/bin/pip install -q --retries 1 --no-compile -r "$source/packaging/tools.txt" || {
    echo "skipped, because pip cannot fetch the tools for packaging"
    exit 77
}
export PATH="$place/tools/bin:$PATH"

# A repository of the files as they are now, committed or not.
mkdir repository
(cd "$source" && tar cf - CMakeLists.txt LICENSE README.md pyproject.toml adapters bindings cli cmake \
    include packaging src) | tar xf - -C repository
git -C repository init -q
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm test
cat >reuse <<'END'
#!/bin/sh
for word; do
    [ "${before:-}" != -o ] || [ ! -f "$OBJECTS/$word" ] || exec ln -s "$OBJECTS/$word" "$word"
    before=$word
done
exec "$@"
END
chmod +x reuse
OBJECTS=$build CMAKE_C_COMPILER_LAUNCHER=$place/reuse \
    pip wheel -q --no-build-isolation "git+file://$place/repository" -w plain

# That wheel uses the system's libraries.
pip install -q --no-compile --no-index plain/joulemark-*-cp39-abi3-*.whl
[ "$(joulemark --version 2>&1 | wc -l)" = 1 ]
joulemark run -- python "$source/examples/words.py" 2>&1 | grep -q 'peak memory'
ls tools/lib/*/site-packages/joulemark/py.typed >/dev/null
grep -q joulemark.pytest_plugin tools/lib/*/site-packages/joulemark-*/entry_points.txt

python -B "$source/packaging/pack.py" "$build" plain/*.whl packages
sh "$source/tests/dist/check.sh" packages "$python"
