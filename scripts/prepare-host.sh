#!/bin/bash
# Say what the lab changes on this host, then install the Debian packages that are missing.
# Usage: prepare-host.sh [EXTRA-PACKAGE...]
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[[ $(uname -sm) == "Linux x86_64" ]] && command -v apt-get >/dev/null ||
    die "the lab needs Debian 12 or later, or a relative, on x86-64. Run it in such a virtual machine."
((EUID == 0)) || command -v sudo >/dev/null || die "the lab needs root. Run make as root, or install sudo."

wanted=(acl ca-certificates curl debian-archive-keyring iproute2 jq mmdebstrap openssh-client python3-venv "$@")
# An LXD that came from elsewhere, such as a snap, brings its own helpers.
if [[ $(command -v lxd || echo /usr/bin/lxd) != /snap/* ]]; then
    wanted+=(lxd dnsmasq-base nftables)
fi
mapfile -t missing < <(missing_packages "${wanted[@]}")

say "What honeyfarm changes on this host, where it has not already"
cat <<PLAN
    Debian packages  ${missing[*]:-none are missing}
    LXD daemon       started, and opened to $(id -un)
    In LXD           the pool and profile "honeyfarm", the NAT bridge $bridge (LXD turns IPv4 forwarding on),
                     two images, and privileged containers named honeyfarm-*
    Replaced         a lab that another checkout made, and nodes whose image is out of date
    Ports            8081-8083 and 8441-8443, on 127.0.0.1 only
    Files            .venv, .state and build in this checkout; build caches in ${XDG_CACHE_HOME:-$HOME/.cache}
    It is safe to interrupt and run again. "make down" removes all that was created in LXD.
PLAN

if ((${#missing[@]})); then
    say "Installing ${missing[*]}"
    as_root dpkg --configure --pending
    # One broken third-party source must not stop us: the install fails if Debian's own is missing.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}"
fi
