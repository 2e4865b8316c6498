#!/bin/sh
# Measures examples/regions.c on this machine, and on the simulator if this one has no sensor.
set -eu
build=$1
"$build/joulemark" run -- "$build/examples/regions" 2>&1
if "$build/joulemark" sensors -o "$build/demo.json" >/dev/null &&
    grep -q '"total": {"value": [0-9]' "$build/demo.json"; then
    exit 0
fi
cat <<'END'

No energy can be read here, for the reason above. The same program now runs on a SIMULATED
machine with one processor and an idle H100. Its times are real, and its joules are not.

END
"$build/joulemark-sim" --sockets 1 --gpu h100 --follow-cpu -- \
    "$build/joulemark" run -- "$build/examples/regions" 2>&1
echo
echo "(The energy above is simulated.)"
