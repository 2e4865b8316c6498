#!/bin/sh
# Each folder of src includes only from those that docs/architecture.md lists before it.
set -eu
cd "$1"
order=$(sed -n 's/^| \(`src[^|]*\)|.*/\1/p' docs/architecture.md | grep -o 'src/[a-z]*' | cut -c5-)
allowed= status=0
for folder in $order; do
    allowed="$allowed${allowed:+|}$folder"
    if grep -rnE '^#include "[a-z]+/' "src/$folder" | grep -vE ":#include \"($allowed)/"; then
        status=1
    fi
done
[ "$(echo "$order" | sort)" = "$(ls -d src/*/ | cut -d/ -f2)" ] || { echo "the folders differ" && exit 1; }
exit $status
