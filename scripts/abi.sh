#!/bin/sh
# Fails if a library's interface differs from its stored description by more than additions.
# With "update", stores it anew: after an addition, or the use of a reserved field.
set -eu
build=$1 private=packaging/private.abignore
for library in "$build/libjoulemark.so" "$build/adapters/mpi/libjoulemark-mpi.so"; do
    name=$(basename "$library" .so).abi
    # The description of the MPI library is in Open MPI's types.
    [ "$name" = libjoulemark.abi ] || grep -qs ompi_communicator_t "$library" || continue
    abidw --headers-dir include --drop-private-types --exported-interfaces-only --no-show-locs \
        --no-corpus-path --no-comp-dir-path --no-elf-needed --no-architecture --type-id-style hash \
        --suppressions $private "$library" | sed "s|$PWD/||" >"$build/$name"
    # Without debugging information only the names of the functions would be compared.
    grep -q "class-decl name='jm_reading' size-in-bits" "$build/$name"
    [ "${2:-}" != update ] || cp "$build/$name" packaging
    abidiff --no-added-syms --suppressions $private "packaging/$name" "$build/$name"
done
