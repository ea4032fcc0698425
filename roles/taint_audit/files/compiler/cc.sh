#!/bin/sh
# A configure script asks hundreds of questions, which plain Clang answers alike and much sooner.
[ -z "${AUDIT_CONFIGURING-}" ] || exec clang-19 "$@"
exec python3 -S "${0%/*}/cc.py" "$@"
