---
argument_specs:
  main: &main
    short_description: Find unknown heap overflows, and patch them while the server runs
    description:
      - Turning it on or off restarts the guarded units, in turns and drained. No other setting needs a restart.
    options:
      heap_guard_enabled:
        type: raw
        default: false
        description: Whether the web server runs on the guarding allocator.
      heap_guard_sampling:
        type: raw
        default: 5%
        description: The share of buffers that get a guard page of their own, as `5%` or `0.05`. The others get a canary.
      heap_guard_max_padding:
        type: raw
        default: 256k
        description: The most padding that a patch may give, a power of two from `4k` to `256k`. A longer overflow ends the worker.
      heap_guard_spread:
        type: raw
        default: at-once
        description: "`at-once` puts a patch in force on every web node. With `on-approval`, only the node that was attacked uses it until you approve."
      heap_guard_patch_days:
        type: raw
        default: 30
        description: How many days a patch lasts unless it is pinned, from 1 to 3650.
      heap_guard_units:
        type: raw
        default: []
        description: Further systemd services of the web nodes to guard, such as `php8.4-fpm`.
      heap_guard_users:
        type: raw
        default: []
        description: The users that those services run as. The agent hears of overflows only from them, root and the web server's user.
  preflight: *main
  remove:
    short_description: Take the heap guard out of every unit
    options: {}
