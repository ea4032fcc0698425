#!/bin/bash
# On the builder: turn each /build/jobs/NAME-KEY.tar into the archive NAME-KEY.result beside it.
# Usage: build.sh NAME-KEY...
#
# A job holds the files of the checkout that NAME is made from, its recipe among them. A recipe runs in an
# empty folder, with the job unpacked at $SOURCES, and leaves what it made under $RESULT. This script is no
# part of the key, so whatever shapes a result belongs in the recipe or in common.sh.
set -euo pipefail

export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 PATH=/usr/lib/ccache:$PATH

explain_misfit() {
    local patch
    patch=$(sed -nE 's,^Patch .*honeyfarm/(.*) (does not apply|can be reverse-applied).*,\1,p' "$1")
    if [[ $patch =~ cves/(CVE-[0-9-]+)\.patch$ ]]; then
        echo "$patch no longer fits Debian's source. Refresh it, or add ${BASH_REMATCH[1]} to package_build_leave_out."
    elif [[ -n $patch ]]; then
        echo "$patch no longer fits Debian's source, and nothing may be armed without it. Refresh it."
        echo "Until then, stock.yml gives the nodes Debian's own update."
    fi
}

run_job() {
    local name=${1%-*}
    local work=/build/work/$name
    export SOURCES=$work/sources RESULT=$work/result KEY=${1##*-}
    rm -rf "$work"
    mkdir -p "$SOURCES" "$RESULT"/{packages,index} "$work/tree"
    tar --extract --touch --file "/build/jobs/$1.tar" --directory "$SOURCES"

    if ! (cd "$work/tree" && bash "$SOURCES"/packaging/recipes/*.sh "$name") &>"$work/log"; then
        {
            echo "$name did not build. These are the errors and the last lines of $work/log on the builder."
            explain_misfit "$work/log"
            grep -E '(error|Error):|undefined reference|FAILED' "$work/log" | head -n 20 || true
            tail -n 10 "$work/log"
        } | cut -c -300 >&2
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
export -f explain_misfit run_job
printf '%s\n' "$@" | xargs --no-run-if-empty --max-procs "$(nproc)" -I JOB bash -euo pipefail -c 'run_job JOB'
