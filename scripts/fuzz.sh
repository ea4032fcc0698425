#!/bin/bash
# Run every fuzz target for FUZZ_SECONDS: those in C under ASan and UBSan, and then those in Go.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$checkout/runtime"
export FUZZ_SECONDS=${FUZZ_SECONDS:-60}

make -C lib fuzz
make -C keys fuzz
grep --recursive --only-matching --include='*_test.go' '^func Fuzz\w*' . | while IFS=': ' read -r file _ target; do
    say "$file: $target"
    go test -run '^$' -fuzz "^$target\$" -fuzztime "${FUZZ_SECONDS}s" -fuzzminimizetime 1s "$(dirname "$file")" </dev/null
done
