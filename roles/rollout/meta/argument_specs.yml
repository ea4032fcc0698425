---
argument_specs:
  main:
    short_description: Change serving nodes in turns, without dropping a request
    description:
      - "Every playbook that replaces packages goes through it. [Operations](operations.md#upgrades) has the steps."
    options:
      rollout_batch_size:
        type: raw
        default: 25%
        description: Nodes of each pool that are changed at once after its canary, as a number or a share. One always stays in service.
      rollout_drain_timeout:
        type: raw
        default: 10m
        description: How long a node may take to finish its connections. The restart cuts those that last longer, and a warning counts them.
      rollout_drain_tasks:
        type: str
        default: ""
        description: The absolute path of a file of tasks that take `inventory_hostname` out of your own balancer.
      rollout_return_tasks:
        type: str
        default: ""
        description: The same, to put it back. Both must be safe to repeat.
      rollout_check_url:
        type: str
        default: localhost/
        description: A host and path that the node is asked for on each of its ports. An error where there was none rolls it back.
