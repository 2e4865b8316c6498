#!/bin/sh
# Installs a build, and builds a program outside the checkout against it in every way.
set -eu
source=$1 build=$2 cc=$3
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cmake --install "$build" --prefix "$place/prefix" >/dev/null
cd "$place"
cp "$source/examples/regions.c" "$source/examples/meters.c" .
lib=$(dirname "$(find "$place/prefix" -name libjoulemark.a)")
export PKG_CONFIG_PATH="$lib/pkgconfig" JOULEMARK_CHANNELS=none

shows_regions() {
    prefix/bin/joulemark run -- "$1" 2>&1 | grep -q 'wait for input'
}

CC=$cc sh "$source/tests/dist/example.sh" "$place/prefix"

$cc regions.c -o shared $(pkg-config --cflags --libs joulemark)
readelf -d shared | grep -q 'libjoulemark\.so\.0'
shows_regions ./shared

$cc regions.c -o static $(pkg-config --cflags joulemark) "$lib/libjoulemark.a" \
    $(pkg-config --static --libs joulemark | sed 's/-ljoulemark//')
shows_regions ./static

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(joulemark 0.1 REQUIRED)
add_executable(shared meters.c)
add_executable(static meters.c)
target_link_libraries(shared joulemark::joulemark)
target_link_libraries(static joulemark::joulemark_static)
END
cmake -S . -B user -DCMAKE_PREFIX_PATH="$place/prefix" -DCMAKE_C_COMPILER="$cc" >/dev/null
cmake --build user >/dev/null
user/shared 2>&1 | grep -q 'time: .* in 5 cycles'
user/static 2>&1 | grep -q 'time: .* in 5 cycles'

# C++, MPI and Fortran, where they were built.
for example in scopes meterpu; do
    for switch in -UJOULEMARK_DISABLE -DJOULEMARK_DISABLE; do
        c++ -std=c++11 -Wall -Wextra -pedantic -Werror $switch "$source/examples/$example.cpp" \
            $(pkg-config --cflags --libs joulemark)
    done
done
if pkg-config --exists joulemark-mpi; then
    mpicc "$source/examples/ranks.c" $(pkg-config --cflags --libs joulemark-mpi)
    mpicc -Wall -Werror -DJOULEMARK_DISABLE -Iprefix/include "$source/examples/ranks.c"
fi
if pkg-config --exists joulemark-mpi joulemark-fortran; then
    gfortran "$source/tests/programs/serial.f90" $(pkg-config --cflags --libs joulemark-fortran)
    mpif90 "$source/examples/stencil.f90" $(pkg-config --cflags --libs joulemark-fortran joulemark-mpi)
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(user C Fortran)
find_package(joulemark REQUIRED COMPONENTS mpi fortran)
add_executable(ranks "$source/examples/ranks.c")
add_executable(stencil "$source/examples/stencil.f90")
target_link_libraries(ranks joulemark::mpi)
target_link_libraries(stencil joulemark::fortran joulemark::mpi)
END
    cmake -S . -B job -DCMAKE_PREFIX_PATH="$place/prefix" >/dev/null
    cmake --build job >/dev/null
fi

grep -q 'fail\\-above' prefix/share/man/man1/joulemark.1
completes() {
    PATH=$place/prefix/bin:$PATH bash -c '. prefix/share/bash-completion/completions/joulemark
        COMP_WORDS=(joulemark "$@") COMP_CWORD=$#
        _joulemark joulemark "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' bash "$@"
}
[ "$(completes r)" = "run report" ]
[ "$(completes report --fa)" = "--fail-above" ]
[ "$(completes run --counters energy,fr)" = "energy,frequency" ]
[ "$(completes run -- readlin)" = "readlink" ]

# The library exports what the header declares, and nothing else.
grep -h '^JM_API' prefix/include/joulemark.h | grep -o 'jm_[a-z_]*(' | tr -d '(' | sort >declared
nm -D --defined-only "$lib/libjoulemark.so" | grep -v '@JOULEMARK_PRIVATE$' |
    awk '$2 == "T" { sub(/@.*/, "", $3); print $3 }' | sort | diff declared -

# Compiled out, every function is still there to call, and no library is needed.
{
    echo '#include <joulemark.h>'
    echo 'int main(void) {'
    sed 's/.*/(void)&;/' declared
    echo 'return jm_begin("a"); }'
} >every.c
for language in "c -std=c11" "c++ -std=c++11"; do
    for switch in -UJOULEMARK_DISABLE -DJOULEMARK_DISABLE; do
        $cc -x $language -Wall -Wextra -Wno-unused-value -pedantic -Werror $switch \
            -Iprefix/include -c every.c
    done
done
$cc -DJOULEMARK_DISABLE -Iprefix/include meters.c -o compiled-out
./compiled-out
