#!/bin/bash
# Make the LXD image honeyfarm-base: a plain Debian 13 that Ansible can manage.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

lock_builds
key=$(content_key packer/base scripts/build-base-image.sh)
built=$(image_key honeyfarm-base)
[[ $built != "$key" ]] || exit 0

say "Building the Debian 13 base image"
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
cd "$checkout/packer/base"

packages=systemd,systemd-sysv,dbus,ca-certificates,curl,iproute2,procps,openssh-server,python3,python3-apt
tar --create --file "$work/files.tar" --owner 0 --group 0 --mode u=rwX,go=rX --directory rootfs etc
as_root mmdebstrap --quiet --variant=apt --include="$packages" --dpkgopt=rootfs/etc/dpkg/dpkg.cfg.d/lab \
    --setup-hook=./sources.sh --essential-hook="tar-in $work/files.tar /" --customize-hook=./customize.sh \
    trixie - >"$work/rootfs.tar"
tar --create --file "$work/metadata.tar" --owner 0 --group 0 metadata.yaml templates

delete_images 'any(.aliases[]?; .name == "honeyfarm-base")'
lxc image import --quiet "$work/metadata.tar" "$work/rootfs.tar" --alias honeyfarm-base "honeyfarm.key=$key"
