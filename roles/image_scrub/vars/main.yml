---
# Folders, and the names in each that go.
__image_scrub_targets:
  - {paths: [/etc/ssh], patterns: [ssh_host_*]}
  - {paths: [/etc/ssl/private, /etc/ssl/certs], patterns: [ssl-cert-snakeoil.*]}
  - {paths: [/root], patterns: [.ssh, .cache, .*_history, .wget-hsts]}
  - {paths: [/var/lib/systemd, /etc], patterns: [random-seed, credential.secret, hostname]}
  - {paths: [/var/lib/dbus], patterns: [machine-id]}
  - {paths: [/var/log/journal, /var/cache/apt/archives], patterns: ["*"], excludes: [lock, partial]}
  - {paths: [/var/cache/apt], patterns: ["*.bin"]}
  # Without Debian's lists, apt also starts ten times faster. Our own repository's list stays.
  - {paths: [/var/lib/apt/lists], patterns: ["*_dists_*"]}
