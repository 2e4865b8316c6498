#!/bin/sh
# Holds the CUPTI adapter's numbers to NVIDIA's headers. Usage: cupti_layout.sh SOURCE COMPILER
set -eu
toolkit=${CUDA_HOME:-/usr/local/cuda}
for headers in "$toolkit/include" "$toolkit/extras/CUPTI/include"; do
    if grep -qs CUpti_ActivityMemcpy6 "$headers/cupti_activity.h"; then
        exec "$2" -fsyntax-only -I"$1/adapters" -isystem "$headers" -isystem "$toolkit/include" \
            -x c "$1/tests/cupti_layout.in"
    fi
done
echo "skipped: $toolkit has no CUPTI headers of CUDA 12.8 or later"
exit 77
