#!/bin/sh
set -eu
cd "$(dirname "$0")"
[ "$(grep -v '^#' pitfalls.txt | grep _ | cut -d' ' -f1)" = "$(seq 40)" ]
for name in $(grep -v '^#' pitfalls.txt | grep -o '[a-z0-9]*_[a-z0-9_]*' | grep -v '^_'); do
    grep -q "CASE($name)" test_*.c || { echo "no test is called $name" && exit 1; }
done
