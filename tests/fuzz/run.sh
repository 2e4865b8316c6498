#!/bin/sh
# Runs one fuzzer from its seeds, with libFuzzer's options. What fails is left in this directory.
set -eu
fuzzer=$1 here=$(dirname "$0")
shift
case ${fuzzer##*fuzz_} in
saved) seeds=$here/../saved longest=12000 ;;
*) seeds=$here/seeds/${fuzzer##*fuzz_} longest=2000 ;;
esac
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
[ -d "$seeds" ] || seeds=$corpus
TZ=UTC "$fuzzer" -max_len=$longest -timeout=30 -verbosity=0 -print_final_stats=1 "$@" "$corpus" "$seeds"
