# shellcheck shell=bash
# Steps that several recipes share. Each works in the current folder.

set -euo pipefail

DEB_BUILD_OPTIONS="parallel=$(nproc) nocheck noautodbgsym terse"
# Only the level changes: lighttpd's packer knows no zstd, and writes broken archives with gzip.
export DEB_BUILD_OPTIONS DEB_CFLAGS_STRIP=-g DPKG_DEB_COMPRESSOR_LEVEL=1

# Unpack Debian's current source of the package $1, enter it, and
# apply patches/$1/series on top of Debian's own.
enter_patched_source() {
    local patch
    apt-get source --only-source "$1"
    cd "$1"-*/
    while read -r patch _; do
        [[ -n $patch && $patch != \#* ]] || continue
        install -D --mode 644 "$SOURCES/patches/$1/$patch" "debian/patches/honeyfarm/$patch"
        printf '\nhoneyfarm/%s\n' "$patch" >>debian/patches/series
    done < <(tr -d '\r' <"$SOURCES/patches/$1/series" && echo)
    # dpkg-source would take a first patch that does not fit for one that is applied already, and go on without it.
    QUILT_PATCHES=debian/patches quilt --quiltrc - push -a --fuzz=0
}

# Print a changelog entry: SOURCE VERSION OPTIONS DATE.
changelog_entry() {
    printf '%s (%s+honeyfarm1.%s) trixie; %s\n\n  * Build for honeyfarm.\n\n -- %s  %s\n\n' \
        "$1" "$2" "$KEY" "$3" 'The honeyfarm project <root@localhost>' "$4"
}

build_debs() {
    dpkg-buildpackage --build=any --no-sign --no-pre-clean
    printf '%s\n' ../*.deb | xargs -n 1 dpkg-deb --contents >/dev/null
    mv ../*.deb "$RESULT/packages/"
}

# Build one of our own packages, named $1, from the current folder.
build_own_debs() {
    cp --recursive "$SOURCES/packaging/$1/debian" .
    cp "$SOURCES/packaging/copyright" debian/
    changelog_entry "$1" "$(sed -n 's/^version: //p' "$SOURCES/galaxy.yml")" urgency=medium "$(date --rfc-email)" \
        >debian/changelog
    build_debs
}
