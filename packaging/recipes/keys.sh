#!/bin/bash
# The key service and its OpenSSL provider.
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

cp --recursive "$SOURCES/runtime/keys" honeyfarm-keys
cd honeyfarm-keys || exit
build_own_debs honeyfarm-keys
