---
argument_specs:
  main: &main
    short_description: Run the honeyfarm agent on a web node or a decoy host
    description:
      - Web nodes call every host of the group C(decoy_hosts) at its C(honeyfarm_address).
      - A change reloads the agent, which ends no session.
    options:
      agent_shared_proxies:
        type: list
        elements: str
        default: []
        description:
          - Addresses and networks of proxies that carry several users, such as a CDN or an office gateway.
          - A request from one may be someone else's, even if it has no header that says so.
      agent_port:
        type: int
        default: 7443
        description: TCP port on which a decoy host takes clones from web nodes.
      agent_monitor_port:
        type: int
        default: 7444
        description: TCP port on which the agent answers the monitor, if the farm has one. Set it in the inventory.
      agent_budget:
        type: dict
        default: {}
        description: How often workers may fork. An attack past the budget gets the plain patch.
        options:
          node_rate: {type: int, description: Forks a second on a node. The agent's default is 100.}
          node_burst: {type: int, description: Forks at once on a node. The agent's default is 300.}
          source_rate: {type: int, description: Forks a second for one source. One that attacks ten times as fast gets none. The agent's default is 20.}
          source_burst: {type: int, description: Forks at once for one source. The agent's default is 100.}
      agent_limits:
        type: dict
        default: {}
        description: What attacks may cost a node. Sizes are written like C(16MiB), and times like C(90s).
        options:
          sessions: {type: int, description: Live sessions of each placement. The agent's default is 1000.}
          connections_per_session: {type: int, description: Open connections of one session. The agent's default is 32.}
          idle: {type: raw, description: Time after which a silent connection is closed. The agent's default is 60s.}
          local_wait: {type: raw, description: Time that a clone waits for the agent. The agent's default is 75ms.}
          remote_wait: {type: raw, description: Time that a clone waits for a decoy host. The agent's default is 220ms.}
          session_recording: {type: raw, description: Disk space for one session. The agent's default is 16MiB.}
          recordings: {type: raw, description: Disk space for all sessions. The agent's default is 1GiB.}
          event_log: {type: raw, description: Disk space for events. The agent's default is 256MiB.}
          code_cache: {type: raw, description: Disk space for servers' code on a decoy host. The agent's default is 1GiB.}
  preflight: *main
  install:
    short_description: Install the agent without starting it
    options: {}
