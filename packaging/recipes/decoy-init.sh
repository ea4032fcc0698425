#!/bin/bash
# A decoy's first process.
set -euo pipefail

make --directory "$SOURCES/runtime/decoy-init" OUT="$RESULT/decoy/init"
