#!/bin/sh
# What `make bench` runs.
set -eu
build=$1
machine="$build/joulemark-sim --sockets 2 --gpu h100 --"
$machine "$build/bench/bench_region_speed"
$machine "$build/joulemark" profile -q --by ranges -- "$build/bench/bench_range_speed"
JOULEMARK_SYSROOT="$build" "$build/bench/bench_command_cost"
$machine "$build/bench/bench_sampler_cost"
"$build/joulemark-sim" --sockets 2 -- "$build/bench/bench_profile_cost"
"$build/bench/bench_sampled" 0
"$build/joulemark-sim" $(for gpu in 1 2 3 4 5 6 7 8; do echo --gpu h100; done) -- \
    "$build/bench/bench_sampler_cost" many
"$build/joulemark-sim" --gpu h100 -- "$build/bench/bench_kernel_cost" "$build/kernel_cost.json"
"$build/joulemark-sim" --gpu h100 -- "$build/bench/bench_node_cost"
"$build/bench/bench_long_runs"
"$build/bench/bench_merge_cost"
"$build/bench/bench_log_cost"
python3 -B bench/log_speed.py "$build/joulemark"
python3 -B bench/trace_cost.py "$build/joulemark"
if [ -x "$build/bench/python" ]; then
    PYTHONPATH=$build/python "$build/joulemark-sim" --sockets 2 --gpu h100 -- \
        "$(readlink "$build/bench/python")" -B bench/python_speed.py
    PYTHONPATH=$build/python "$build/joulemark-sim" --gpu h100 -- \
        "$(readlink "$build/bench/python")" -B bench/python_layers.py
fi
