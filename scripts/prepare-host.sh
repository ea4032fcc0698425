#!/bin/bash
# Install the Debian packages that are missing.
# Usage: prepare-host.sh [EXTRA-PACKAGE...]
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[[ $(uname -sm) == "Linux x86_64" && -x /usr/bin/apt-get ]] ||
    die "the lab needs Debian 12 or later, or a relative, on x86-64. Run it in such a virtual machine."
((EUID == 0)) || command -v sudo >/dev/null || die "the lab needs root. Run make as root, or install sudo."

mapfile -t missing < <(missing_packages "$@")

if ((${#missing[@]})); then
    say "Installing ${missing[*]}"
    as_root dpkg --configure --pending
    # One broken third-party source must not stop us: the install fails if Debian's own is missing.
    as_root apt-get -qq update || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}"
fi
