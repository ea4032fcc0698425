---
argument_specs:
  main: &main
    short_description: Run the monitor, which collects the farm's events and recordings
    description:
      - It calls every web node and decoy host at its C(honeyfarm_address), on C(agent_monitor_port).
      - A change restarts the monitor. Events wait on their nodes meanwhile.
    options:
      monitor_max_age:
        type: raw
        default: 90d
        description: How long events and recordings are kept, unless their session is on hold. From 1h to 3650d.
      monitor_max_size:
        type: raw
        default: 4GiB
        description: Disk space for the store. Past it, the lowest severity goes first. Decoy hosts share a quarter of it.
      monitor_self_test_every:
        type: raw
        default: 15m
        description: How often each web node proves that it diverts, or C(never).
      monitor_internal_networks:
        type: raw
        default: unrouted
        description: >-
          Your own networks: an attack from one has high severity. C(unrouted) is every private, loopback and link-local
          address, and an empty list is none.
  preflight: *main
  remove:
    short_description: Stop the monitor and remove its settings. The store stays.
    options: {}
