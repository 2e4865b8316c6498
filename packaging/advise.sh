#!/bin/sh
# After `make install`: says which variables must be set before the files are found.
# Usage: advise.sh INSTALL_MANIFEST
set -eu
programs=$(dirname "$(grep '/bin/joulemark$' "$1")")
flags=$(dirname "$(grep '/joulemark\.pc$' "$1")")

# Usage: advise VARIABLE FOLDER SEARCHED_FOLDERS
advise() {
    case :$3: in
    *:"$2":*) ;;
    *) echo "To use it, run: export $1=\"$2:\$$1\"" ;;
    esac
}

advise PATH "$programs" "$PATH"
advise PKG_CONFIG_PATH "$flags" \
    "${PKG_CONFIG_PATH:-}:$(pkg-config --variable pc_path pkg-config 2>/dev/null || true)"
