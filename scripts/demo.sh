#!/bin/sh
# Profiles examples/nbody.c, as the README shows. Without a sensor for the processor, it uses the simulator.
set -eu
build=$1

simulator=
if ! "$build/joulemark" run -q --require cpu -- sleep 0.2 2>/dev/null; then
    simulator="../joulemark-sim --sockets 1 --follow-cpu --"
    cat <<END

The energy of this machine's processor cannot be read, and \`$build/joulemark sensors\` says why.
So the demo runs on a SIMULATED processor, which draws 48 W and 30 W more for each busy core.
The times are real.
END
fi

cd "$build/examples"
arguments="profile -o nbody.html -- ./nbody"
printf '\n$ joulemark %s\n' "$arguments"
$simulator ../joulemark $arguments 2>&1

echo
[ -z "$simulator" ] || echo "The energy above is simulated."
echo "Open $build/examples/nbody.html in a browser for the plots. docs/tutorial-cpu.md goes on from here."
