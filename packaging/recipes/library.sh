#!/bin/bash
# The library's packages, and for tests alone a build of it that does not redact.
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

cp --recursive "$SOURCES/runtime/lib" libhoneyfarm
(cd libhoneyfarm && build_own_debs libhoneyfarm)

make --jobs "$(nproc)" --directory "$SOURCES/runtime/lib" unredacted
install -D "$SOURCES/runtime/lib/build/unredacted/libhoneyfarm.so.0" "$RESULT/unredacted/libhoneyfarm.so.0"
