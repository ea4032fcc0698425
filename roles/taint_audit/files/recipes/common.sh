# shellcheck shell=bash
# Steps that several recipes share. A recipe starts in an empty folder, and leaves what it made in $PREFIX.

# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"
shopt -s nullglob

export AUDIT_STATE=$PWD/state CPATH=$SOURCES/runtime/lib/include LIBRARY_PATH=$PARTS/library

# Compile from now on with the annotations in the given files.
annotate() {
    mkdir -p "$AUDIT_STATE"
    awk 1 /dev/null "$@" >"$AUDIT_STATE/annotations"
    python3 "${CC%/*}/state.py" begin "$AUDIT_STATE"
}

check_annotations() { python3 "${CC%/*}/state.py" end "$AUDIT_STATE"; }

configure() { AUDIT_CONFIGURING=1 ./configure "$@"; }

# Enter Debian's source of the server, with our series and then the operator's patches.
enter_server() {
    local patch
    annotate "$SOURCES/patches/$PACKAGE/audit.txt" "$OWN/annotations"
    enter_patched_source "$PACKAGE"
    cp --recursive "$SOURCES/runtime/glue/$PACKAGE" honeyfarm
    for patch in "$OWN"/patches/*/*; do
        patch --strip 1 --fuzz 0 --batch --forward --input "$patch"
    done
}

# The operator's annotations may be for a module, so the modules' recipe checks them.
leave_server() { sort --unique "$AUDIT_STATE/used" >"$PREFIX/used"; }
