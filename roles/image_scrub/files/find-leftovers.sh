#!/bin/sh
# Print one line for each compiler, key or machine identity in the file system at $1, the decoys' included.
set -eu
cd "$1"

find . -xdev ! -type d -regextype posix-extended \
    -regex '.*/(bin|libexec/gcc/.*)/(.*-linux-gnu-)?(cc|cc1|c\+\+|gcc|g\+\+|clang|tcc|as|ld|go|rustc)(-[0-9]+)?' \
    -printf 'compiler /%P\n'

find . -xdev -type f -size +0 \
    \( -name machine-id -o -name random-seed -o -name credential.secret -o -name 'ssh_host_*' \) \
    -printf 'identity /%P\n'

find . -xdev -type f -size +0 -name 'authorized_keys*' ! -path '*/share/*' -printf 'key /%P\n'

# Programs that read keys hold this line too, but never as a line of its own in a text file.
find . -xdev -type f -size -1024k -exec grep -lIxE -- '-----BEGIN [A-Z ]*PRIVATE KEY-----[[:space:]]*' {} + |
    sed 's,^\.,key ,'
