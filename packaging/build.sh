#!/bin/bash
# On the builder: turn each /build/jobs/NAME-KEY.tar into the archive NAME-KEY.result beside it.
# Usage: build.sh NAME-KEY...
#
# A job holds the files of the checkout that NAME is made from, its recipe among them. A recipe runs in an
# empty folder, with the job unpacked at $SOURCES, and leaves what it made under $RESULT.
set -euo pipefail

export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 PATH=/usr/lib/ccache:$PATH
DEB_BUILD_OPTIONS="parallel=$(nproc) nocheck noautodbgsym terse"
export DEB_BUILD_OPTIONS DEB_CFLAGS_STRIP=-g DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=4

run_job() {
    local name=${1%-*}
    local work=/build/work/$name
    export SOURCES=$work/sources RESULT=$work/result KEY=${1##*-}
    rm -rf "$work"
    mkdir -p "$SOURCES" "$RESULT"/{packages,index} "$work/tree"
    tar --extract --touch --file "/build/jobs/$1.tar" --directory "$SOURCES"

    if ! (cd "$work/tree" && bash "$SOURCES"/packaging/recipes/*.sh "$name") &>"$work/log"; then
        printf '%s\n' "$name did not build. The builder's $work/log ends:" "$(tail -n 40 "$work/log")" >&2
        return 1
    fi
    (cd "$RESULT/packages" && dpkg-scanpackages . 2>/dev/null) >"$RESULT/index/$name"
    tar --create --file "$work/result.tar" --directory "$RESULT" .
    mv "$work/result.tar" "/build/jobs/$1.result"
}

# The servers link against the library, so it goes first.
if [[ $1 == libhoneyfarm-* ]]; then
    run_job "$1"
    dpkg --install /build/work/libhoneyfarm/result/packages/*.deb >/dev/null
    shift
fi

# Much of a package build uses one core, so jobs overlap.
export -f run_job
printf '%s\n' "$@" | xargs --no-run-if-empty --max-procs "$(nproc)" -I JOB bash -euo pipefail -c 'run_job JOB'
