#!/bin/sh
# Inside a node that has just started: let the public key $1 log in, and print the node's own host key.
set -eu

umask 077
mkdir -p /root/.ssh
echo "$1" >/root/.ssh/authorized_keys
key=/etc/ssh/ssh_host_ed25519_key
[ -f $key ] || ssh-keygen -q -t ed25519 -N '' -C '' -f $key

timeout 120 sh -c 'until [ -S /run/systemd/private ] && ip -4 route | grep -q ^default; do sleep 0.2; done' || {
    echo "The node got no address. Let DHCP and DNS from the farm's network through the host's firewall." >&2
    exit 1
}
systemctl --quiet enable --now ssh
cat $key.pub
