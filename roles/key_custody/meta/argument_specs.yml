---
argument_specs:
  main: &main
    short_description: Take private keys out of the servers
    description: See [key custody](key-custody.md).
    options:
      key_custody_mode:
        type: raw
        default: "off"
        description: >-
          Who holds the TLS keys: the servers (`off`), a service on each node (`local`), or the hosts in the group
          `key_hosts` (`host`).
      key_custody_ssh:
        type: raw
        default: false
        description: Whether OpenSSH's host keys go into a service on the host itself too, whatever the mode.
      key_custody_users:
        type: raw
        default: [www-data, haproxy]
        description: The users besides root whose processes may ask for signatures. They need a key's handle as well.
      key_custody_port:
        type: raw
        default: 7445
        description: TCP port on which a key host takes calls from the nodes.
  preflight: *main
  files:
    short_description: Write PEM files with handles for keys. The role `certificates` calls it.
    options: {}
  install:
    short_description: Install the key service, and turn nothing on
    options: {}
  remove:
    short_description: Put every key back in its file, then stop the services
    options: {}
