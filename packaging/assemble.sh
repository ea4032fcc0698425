#!/bin/bash
# On the controller: unpack the builder's results into one build folder, with the packages as an apt repository.
# Usage: assemble.sh BUILD-DIR KEY-FILE RESULT.tar...
set -euo pipefail

publish=$(dirname "$(realpath "$0")")/publish.sh
key=$2
cd "$1"
shift 2
# Results that have gone unused for a month leave the cache.
touch "$@"
find "$(dirname "$1")" -name '*.tar' -mtime +30 -delete

manifest=$(basename --multiple --suffix .tar "$@")
[[ $(cat manifest 2>/dev/null) != "$manifest" || ! -f packages/Release.gpg ]] || exit 0

rm -rf manifest decoy headers index packages packages.tar stock unredacted
for result; do
    tar --extract --no-same-owner --file "$result"
done
cat index/* >packages/Packages
rm -r index
"$publish" "$PWD" "$key"
echo "$manifest" | tee manifest
