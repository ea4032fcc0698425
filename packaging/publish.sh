#!/bin/bash
# On the controller: sign BUILD-DIR/packages as an apt repository, and pack it for the nodes.
# Usage: publish.sh BUILD-DIR KEY-FILE. The OpenPGP key is made if it does not exist.
set -euo pipefail

key=$2
command -v sqop >/dev/null || { echo "Signing the repository needs sqop: apt-get install sqop" >&2 && exit 1; }
if [[ ! -s $key ]]; then
    (umask 077 && mkdir -p "$(dirname "$key")" && sqop generate-key 'honeyfarm packages' >"$key.part")
    mv "$key.part" "$key"
fi

cd "$1/packages"
cat >Release <<RELEASE
Origin: honeyfarm
Date: $(date --utc --rfc-email --date '1 day ago')
SHA256:
 $(sha256sum <Packages | cut -d ' ' -f 1) $(stat --format %s Packages) Packages
RELEASE
sqop sign "$key" <Release >Release.gpg
sqop extract-cert <"$key" >key.asc
tar --create --file ../packages.tar --owner root --group root --mode u=rwX,go=rX .
