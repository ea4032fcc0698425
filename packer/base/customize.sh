#!/bin/sh
# Finish the root file system at $1 as mmdebstrap's last hook.
set -eu

chroot "$1" systemctl --quiet enable systemd-networkd
# Terraform turns sshd on when it has given a node its keys.
chroot "$1" systemctl --quiet disable ssh
# A privileged container shares the host's sysctls, clock, binary formats and disks, and must leave them alone.
chroot "$1" systemctl --quiet mask systemd-sysctl.service systemd-timesyncd.service systemd-binfmt.service \
    systemd-pstore.service fstrim.timer e2scrub_all.timer e2scrub_reap.service \
    lxc-net.service apt-daily.timer apt-daily-upgrade.timer console-getty.service getty-static.service getty@.service
rm -f "$1"/etc/ssh/ssh_host_* "$1/etc/hostname" "$1/etc/resolv.conf"
: >"$1/etc/machine-id"
