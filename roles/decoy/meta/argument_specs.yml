---
argument_specs:
  main: &main
    short_description: Keep isolated decoys ready on a web node or decoy host
    options:
      decoy_pool_size:
        type: int
        default: 8
        description: Idle decoys kept ready on each host, 0 to 500. When none is free, an attack gets the plain patch.
      decoy_max_decoys:
        type: int
        default: 500
        description: The most decoys on one host, idle and in use together, 1 to 1000.
      decoy_create_rate:
        type: int
        default: 20
        description: The most decoys that a host starts in a second, 1 to 100. It bounds the processor time that a flood of sources costs.
      decoy_memory_mb:
        type: int
        default: 128
        description: MiB of memory for each decoy, its files included, 32 to 16384.
      decoy_disk_mb:
        type: int
        default: 32
        description: MiB of files that each decoy may write, at most half of C(decoy_memory_mb).
      decoy_processes:
        type: int
        default: 64
        description: Processes and threads in each decoy, 16 to 4096.
      decoy_cpu_percent:
        type: int
        default: 50
        description: Processor time for each decoy, 1 to 400, where 100 is one core.
      decoy_total_memory_percent:
        type: int
        description: Share of the host's memory for all decoys together, 1 to 90. By default 25 on a web node and 75 on a decoy host.
      decoy_public_paths:
        type: list
        elements: str
        default: []
        description:
          - Files and folders of a web node that are copied into decoys, 16 MiB and 5000 files at most. Decoy hosts take them from the first web node.
          - An attacker can read them whole, scripts' source included, so list only what any visitor may have.
      decoy_files:
        type: raw
        default: []
        description:
          - Up to 50 invented files of your own, each with `path`, `content` and perhaps `mode`. One replaces ours at the same path.
          - Each decoy gets a honeytoken in place of every `@HONEYTOKEN@`.
          - A file here or in `decoy_public_paths` that holds one of `redaction_secrets` or the server's private key stops the run.
  preflight: *main
