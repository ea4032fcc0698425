#!/bin/bash
# The operator's modules, as shared objects for the audit build of their server.
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

server=$PARTS/server
modules=("$OWN"/modules/*/)
annotate "$SOURCES/patches/$PACKAGE/audit.txt" "$OWN/annotations"
cat "$server/used" >>"$AUDIT_STATE/used"

if [[ $PACKAGE != nginx ]]; then
    for module in "${modules[@]}"; do
        "$CC" -shared -D_GNU_SOURCE -DHAVE_CONFIG_H -I"$server/include" -I"$PARTS"/apr/include/apr-1 \
            -o "$PREFIX/$(basename "$module").so" "$module"*.c
    done
elif ((${#modules[@]})); then
    cp --recursive "$server/source" .
    cd source/debian/build
    mapfile -t options <"$server/options"
    configure "${options[@]}" "${modules[@]/#/--add-dynamic-module=}"
    make modules
    install objs/*.so "$PREFIX/"
fi
check_annotations
