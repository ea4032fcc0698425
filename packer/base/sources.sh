#!/bin/sh
# Give the root file system at $1 Debian's updates and security fixes, from the mirror that mmdebstrap chose.
set -eu

mirror=$(grep -om1 'http[^ ]*' "$1/etc/apt/sources.list")
cat >"$1/etc/apt/sources.list" <<SOURCES
deb $mirror trixie main
deb $mirror trixie-updates main
deb $mirror-security trixie-security main
SOURCES
