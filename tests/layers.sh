#!/bin/sh
# Holds the code to docs/architecture.md. Usage: layers.sh SOURCE OBJECT_LIST
#
# A file uses another if it includes its header or needs one of its symbols. A header and the .c
# file of the same name count as one file.
set -eu
cd "$1"
export LC_ALL=C
status=0

uses_by_include() {
    grep -rE --include='*.[ch]' '^#include "[a-z_]+/' src cli |
        sed -E 's|\.[ch]:#include "| |; s|\.h"$||; / cli\//!s| | src/|'
}

uses_by_symbol() {
    tr '\n' '\0' <"$1" | xargs -0 nm -A -P -g | sed -E 's|/\./|/|g; s|^.*/joulemark_objects\.dir/||
        s|^.*/cli/CMakeFiles/[^/]*/|cli/|; s|^cli/(__/)+||; s|\.c\.o: | |' |
        awk '$3 == "U" { needs[$1 " " $2]; next }
             $1 ~ /^(src|cli)\// { home[$2] = $1 }
             END { for (need in needs) { split(need, part); if (part[2] in home) print part[1], home[part[2]] } }'
}

by_symbol=$(uses_by_symbol "$2")
[ -n "$by_symbol" ] || { echo "no object needs another, so nothing was checked" && exit 1; }
uses=$({ uses_by_include; echo "$by_symbol"; } | sort -u)

order=$(sed -n '/^## Folders/,/^## Words/s/^| \(`src[^|]*\)|.*/\1/p' docs/architecture.md | grep -o 'src/[a-z]*')
if [ "$(echo "$order" | sort)" != "$(ls -d src/*/ | sed 's|/$||')" ]; then
    echo "docs/architecture.md does not list the folders of src" && status=1
fi

echo "$uses" | awk -v order="$(echo $order) cli" '
    function layer(file, part) { split(file, part, "/"); return rank[part[1] == "cli" ? "cli" : "src/" part[2]] }
    BEGIN { for (i = split(order, folders); i > 0; i--) rank[folders[i]] = i }
    layer($1) < layer($2) { print $1, "uses", $2 ", which is in a later folder"; failed = 1 }
    END { exit failed }' || status=1

# tsort names the files of each ring.
echo "$uses" | tsort >/dev/null || status=1

# What the library exports is defined in src/api, and nowhere else.
public=$(sed -n 's/^ *\(jm_[a-z_]*\);$/\1/p' src/joulemark.map)
tr '\n' '\0' <"$2" | xargs -0 nm -A -P -g --defined-only | grep -v '/src/api/' |
    awk -v public="$(echo $public)" '
        BEGIN { for (i = split(public, names); i > 0; i--) is_public[names[i]] }
        $2 in is_public { print $2, "is public, but defined in", $1; failed = 1 }
        END { exit failed }' || status=1
exit $status
