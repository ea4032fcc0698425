#!/bin/bash
# Unpack and configure a server's source in the current folder, with Debian's series and honeyfarm's
# applied, for `honeyfarm patch new` to read. Run it on Debian 13, after `apt-get build-dep`.
SOURCES=$(dirname "$(dirname "$(realpath "$0")")")
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

fail() {
    echo "source-tree: $1" >&2
    exit 1
}

package=${1-}
[[ $# == 1 && $package =~ ^(nginx|apache2|lighttpd)$ ]] || fail "give one of nginx, apache2 and lighttpd"
grep -qsx VERSION_CODENAME=trixie /etc/os-release || fail "the packages are built from Debian 13's source: run this on Debian 13"
type quilt dpkg-source >/dev/null || fail "run: apt-get install quilt && apt-get build-dep $package"
! compgen -G "$package-*/" >/dev/null || fail "this folder has a tree of $package already: use that, or run this in another"

enter_patched_source "$package"
cp --recursive "$SOURCES/runtime/glue/$package" honeyfarm
cp "$SOURCES"/runtime/lib/include/*.h honeyfarm/
if [[ $package == nginx ]]; then
    debian/rules config.arch.bin
else
    dh_autoreconf
    debian/rules override_dh_auto_configure
fi
echo "The tree is $PWD"
