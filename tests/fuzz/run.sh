#!/bin/sh
# Runs one fuzzer from its seeds, with libFuzzer's options. What fails is left in this directory.
set -eu
fuzzer=$1 here=$(dirname "$0")
shift
case ${fuzzer##*fuzz_} in
saved) seeds=$here/../saved longest=12000 ;;
elf) seeds= longest=16000 ;;
*) seeds=$here/seeds/${fuzzer##*fuzz_} longest=2000 ;;
esac
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
if [ "${fuzzer##*fuzz_}" = elf ]; then
    for flags in -g -s; do
        cc -O2 $flags -shared -fPIC -nostartfiles -Wl,-z,noseparate-code,-z,norelro \
            "$here/../programs/specimen.c" -o "$corpus/specimen$flags"
    done
    objcopy --add-gnu-debuglink="$corpus/specimen-g" "$corpus/specimen-s"
fi
[ -d "$seeds" ] || seeds=$corpus
TZ=UTC "$fuzzer" -max_len=$longest -timeout=30 -verbosity=0 -print_final_stats=1 "$@" "$corpus" "$seeds"
