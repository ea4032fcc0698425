#!/bin/bash
# Make the local LXD answer this user, with or without systemd. A running daemon is never restarted.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

lxd=$(command -v lxd)
if [[ $lxd == /snap/* ]]; then
    socket=/var/snap/lxd/common/lxd/unix.socket
else
    socket=/var/lib/lxd/unix.socket
fi

if ! lxd_answers; then
    if [[ -d /run/systemd/system ]]; then
        log="journalctl -u lxd"
        [[ $lxd == /snap/* ]] || as_root systemctl start lxd.socket lxd.service
    else
        log=/var/log/lxd/lxd.log
        # LXD clears a dead daemon's socket by itself, and a second daemon exits when it finds a live one.
        # LXD 5.0 can crash while it starts several networks, and there is no systemd here to start it again.
        for _ in 1 2 3 4; do
            ! as_root "$lxd" waitready --timeout 1 &>/dev/null || break
            say "Starting LXD"
            # A clean environment keeps make's and the checkout's settings out of a daemon that outlives both.
            as_root env --ignore-environment --chdir=/ PATH=/usr/sbin:/usr/bin:/sbin:/bin \
                setsid --fork "$lxd" --group lxd --logfile "$log" </dev/null &>/dev/null
            as_root "$lxd" waitready --timeout 20 &>/dev/null || true
        done
    fi
    as_root "$lxd" waitready --timeout 120 || die "LXD did not start. Its log says why: $log"
    # Unlike joining the lxd group, this holds at once, with no new login.
    [[ -w $socket ]] || as_root setfacl --modify "user:$EUID:rw" "$socket"
fi

[[ $(lxc remote get-default) == local ]] ||
    die "lxc points at another server, and the lab runs on this one. Run: lxc remote switch local"
# "lxc query" reads the default project, whichever the other commands use.
lxc project list --format csv | grep '^default (' >/dev/null ||
    die "lxc points at another project. Run: lxc project switch default"
