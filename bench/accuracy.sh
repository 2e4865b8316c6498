#!/bin/sh
# What `make bench-accuracy` runs.
set -eu
build=$1 data=$2
"$build/bench/bench_recorded" "$data/gpu/truth"
"$build/bench/bench_programs" "$data/gpu/kernels"
"$build/bench/bench_kernels" "$data/gpu/kernels"
python3 -B bench/traces.py "$build/joulemark" "$data/gpu/traces"
python3 -B bench/no_sensor.py "$build/joulemark" "$data"
"$build/bench/bench_faults"
"$build/bench/bench_simulated"
"$build/bench/bench_repeated"
"$build/bench/bench_sampled"
if [ -x "$build/bench/python" ]; then
    "$(readlink "$build/bench/python")" -B bench/kernels_live.py "$build" "$data/gpu/kernels"
fi
