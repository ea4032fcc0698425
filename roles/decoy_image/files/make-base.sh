#!/bin/sh
# Make the Debian system that decoys share. Usage: make-base.sh DIRECTORY [MIRROR...]
set -eu

base=$1
shift
# The name appears only when the system is whole, so an interrupted run is simply repeated.
new=$base.new
rm -rf --one-file-system "$new"

# In its own mount namespace, no mount of mmdebstrap's can stay behind.
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --skip=setup/mknod \
	--include=ca-certificates,curl,iproute2,netbase,procps,wget \
	--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/info/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
	trixie "$new" "$@"

# These describe the host that made it. The agent gives each decoy its own devices.
rm -rf --one-file-system "${new:?}/dev" "$new/etc/hostname" "$new/etc/resolv.conf" "$new/etc/machine-id" \
	"$new"/etc/apt/apt.conf.d/*mmdebstrap "$new"/etc/dpkg/dpkg.cfg.d/*mmdebstrap
if [ $# -gt 0 ]; then
	: >"$new/etc/apt/sources.list" # a private mirror's address may hold a password
fi
# As on any system with shadow passwords. Scanners look for "root:x:0:0".
sed -i 's/:\*:/:x:/' "$new/etc/passwd" "$new/etc/group"
mkdir -m 755 "$new/dev" "$new/dev/pts"
mkdir -m 1777 "$new/dev/shm"
ln -s /proc/self/fd "$new/dev/fd"
ln -s /proc/self/fd/0 "$new/dev/stdin"
ln -s /proc/self/fd/1 "$new/dev/stdout"
ln -s /proc/self/fd/2 "$new/dev/stderr"
mv "$new" "$base"
