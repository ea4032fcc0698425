#!/bin/bash
# The decoys' vulnerable bash: a bare file and never a package, so that apt cannot put it on a node.
# shellcheck source=packaging/common.sh
. "$SOURCES/packaging/common.sh"

enter_patched_source bash
./configure --quiet --prefix=/usr --without-bash-malloc --disable-nls CFLAGS=-O2
make --jobs "$(nproc)" bash
install -D --strip bash "$RESULT/decoy/bash"
