#!/bin/bash
# The package around the honeyfarm command, which the controller has compiled.
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

mkdir honeyfarm
cd honeyfarm || exit
cp "$SOURCES/bin/honeyfarm" "$SOURCES"/runtime/honeyfarm-{agent,monitor}.service .
build_own_debs honeyfarm
