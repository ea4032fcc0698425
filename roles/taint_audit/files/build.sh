#!/bin/bash
# Make the audit build of one server, or find it in the cache, and gather links to its parts in the folder RESULT.
# Usage: build.sh PACKAGE annotated|all OWN RESULT <ANNOTATIONS
#
# OWN is a folder for the operator's files: patches/NUMBER/FILE and modules/NAME/.
set -euo pipefail
shopt -s inherit_errexit

package=$1 result=$4
cache=/var/cache/honeyfarm-audit
scratch=/var/tmp/honeyfarm-audit
# Cached builds name the compiler's path, so the sources are always reached through this link.
here=$scratch/sources/roles/taint_audit/files
export SOURCES=$scratch/sources AUDIT_POINTERS=$2 AUDIT_OBJECTS=$cache/objects
export CC=$here/compiler/cc.sh CC_FOR_BUILD=clang-19 LC_ALL=C.UTF-8 PYTHONDONTWRITEBYTECODE=1
MAKEFLAGS=-j$(nproc)
export MAKEFLAGS
export OWN=$3

# Print a digest of the files under the given paths, but for those that no build reads.
contents() {
    find "$@" -type f ! -name '*.pyc' ! -path 'patches/*.yml' ! -path 'patches/*.conf' -print0 | sort -z | xargs -0r sha256sum
}

debian_sources() { apt-get source --only-source --print-uris -qq "$@" | cut -d' ' -f2-; }

# Usage: part NAME RECIPE <KEY. Run the recipe in an empty folder unless the cache has its PREFIX, and link that as NAME.
part() {
    local work=$scratch/$1 key
    key=$({ cat && contents "${here#"$SOURCES"/}"/{compiler,recipes/"$2".sh} && echo "$compiler"; } | sha256sum)
    export PREFIX=$cache/$2-${key:0:16}
    if [[ ! -e $PREFIX/complete ]]; then
        rm -rf "$work" "$PREFIX"
        mkdir -p "$work" "$PREFIX"
        if ! (cd "$work" && bash -euo pipefail "$here/recipes/$2.sh") </dev/null &>"$work.log"; then
            printf '%s\n' "The audit build of $2 failed. $work.log ends:" "$(tail -n 30 "$work.log")" >&2
            exit 1
        fi
        echo "built $2"
    fi
    touch "$PREFIX/complete"
    ln -s "$PREFIX" "$result/$1"
}

mkdir -p "$AUDIT_OBJECTS" "$scratch" "$OWN"/{patches,modules}
cat >"$OWN/annotations"
exec 9>"$cache/lock"
flock 9
ln --symbolic --force --no-dereference "$(realpath "${0%/*}/../../..")" "$SOURCES"
cd "$SOURCES"
rm -rf "$result"
mkdir -p "$result"
compiler=$(dpkg-query --show clang-19 libclang-rt-19-dev && contents roles/taint_audit/files/recipes/{common,tools}.sh)
export PARTS=$result PACKAGE=$package AUDIT_TOOLS=$result/tools LD_LIBRARY_PATH=$result/tools:$result/library

part tools tools < <(contents runtime/lib/audit)
part library library < <(contents runtime/lib/{src,include,audit} && echo "$AUDIT_POINTERS")
server=$(
    contents packaging/common.sh "patches/$package" "runtime/glue/$package" runtime/lib/include
    debian_sources "$package"
    echo "$AUDIT_POINTERS"
    cd "$OWN" && contents patches annotations
)
if [[ $package == apache2 ]]; then
    apr=$(debian_sources apr apr-util && contents patches/apache2/audit-apr.txt && echo "$AUDIT_POINTERS")
    part apr apr <<<"$apr"
    server+=$(readlink "$result/apr")
fi
part server "$package" <<<"$server"
part modules modules < <(readlink "$result/server" && cd "$OWN" && contents modules)

# What has gone unused for a month leaves the cache.
find "$AUDIT_OBJECTS" -type f -mtime +30 -delete
find "$cache" -mindepth 2 -maxdepth 2 -name complete -mtime +30 -printf '%h\0' | xargs -0r rm -r
