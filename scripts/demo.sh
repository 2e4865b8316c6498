#!/bin/sh
# Profiles examples/nbody.c, as the README shows. A machine without a sensor runs it on the simulator.
set -eu
build=$1

simulator=
if ! "$build/joulemark" run -q -o "$build/demo.json" -- sleep 0.2 2>/dev/null ||
    ! grep -q '"total": {"value": [0-9]' "$build/demo.json"; then
    simulator="../joulemark-sim --sockets 1 --follow-cpu --"
    cat <<END

No energy can be read on this machine, and \`$build/joulemark sensors\` says why. So the demo runs on
a SIMULATED processor, which draws 48 W and 30 W more for each busy core. The times are real.
END
fi

cd "$build/examples"
arguments="profile -o nbody.html -- ./nbody"
printf '\n$ joulemark %s\n' "$arguments"
$simulator ../joulemark $arguments 2>&1

echo
[ -z "$simulator" ] || echo "The energy above is simulated."
echo "Open $build/examples/nbody.html in a browser for the plots. docs/tutorial-cpu.md goes on from here."
