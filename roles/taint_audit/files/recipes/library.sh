#!/bin/bash
# libhoneyfarm, instrumented, with a switch on each wiping rule.
# shellcheck source=roles/taint_audit/files/recipes/common.sh
. "${0%/*}/common.sh"

annotate
lib=$SOURCES/runtime/lib
for source in "$lib"/src/*.c "$lib/audit/redactor.c"; do
    case ${source##*/} in
    snapshot.c) echo "-Dhf_maps_walk=hf_audit_maps_walk $source" ;;
    rewind.c) echo "-Dmemcmp=hf_audit_compare $source" ;;
    *) echo "$source" ;;
    esac
done | xargs --max-procs "$(nproc)" -L 1 "$CC" -c -std=gnu17 -D_GNU_SOURCE -fvisibility=hidden -fno-inline \
    -iquote "$lib/src" -include "$lib/audit/redactor.h" '-DHF_SECRETS_FILE="/run/honeyfarm-audit/secrets"'
"$CC" -shared -Wl,-soname,libhoneyfarm.so.0,-z,now -o "$PREFIX/libhoneyfarm.so.0" ./*.o -lssl -lcrypto
ln -s libhoneyfarm.so.0 "$PREFIX/libhoneyfarm.so"
