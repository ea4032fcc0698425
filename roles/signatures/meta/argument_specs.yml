---
argument_specs:
  main: &main
    short_description: Learn signatures from confirmed faults, and filter requests by them
    description:
      - See [Signatures](signatures.md). A change reloads the agent, and no server. The module `honeyfarm.deploy.learned_rule`
        approves, pins and revokes single signatures.
    options:
      signatures_mode:
        type: raw
        default: observe
        description:
          - "`observe` learns signatures and counts what they match. With `approve`, a signature blocks once you have approved it,
            and with `block` as soon as it has passed its checks. With `off`, servers show no request to the filter."
      signatures_expiry:
        type: raw
        default: 30d
        description: How long a new signature lasts unless it is pinned, up to a year.
      signatures_min_requests:
        type: raw
        default: 1000
        description:
          - How many ordinary requests a node must have sampled before a signature that it learns may block. At least 100.
            One source adds at most 100 an hour.
      signatures_samples_per_second:
        type: raw
        default: 10
        description: How many requests a second each server process passes to the agent for its models, from 1 to 10000.
  preflight: *main
