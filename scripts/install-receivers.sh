#!/bin/bash
# Put Debian 13's Prometheus, promtool and rsyslog in .venv, for the tests of the outputs.
# They are only unpacked: installing them would start services on this host.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

root=$cache/receivers-trixie
if [[ ! -d $root ]]; then
    say "Unpacking Prometheus and rsyslog"
    rm -rf "$root.part"
    mkdir -p "$root.part"
    as_root mmdebstrap --quiet --variant=extract --include=prometheus,promtool,rsyslog trixie - |
        tar --extract --directory "$root.part" ./usr/bin/{prometheus,promtool} ./usr/sbin/rsyslogd ./usr/lib/x86_64-linux-gnu
    mv "$root.part" "$root"
fi

libraries=$root/usr/lib/x86_64-linux-gnu
for program in bin/prometheus bin/promtool sbin/rsyslogd; do
    wrapper=$checkout/.venv/bin/${program#*/}
    printf '#!/bin/bash\nRSYSLOG_MODDIR=%q exec %q --library-path %q %q "$@"\n' \
        "$libraries/rsyslog/" "$libraries/ld-linux-x86-64.so.2" "$libraries" "$root/usr/$program" >"$wrapper"
    chmod +x "$wrapper"
done
