---
argument_specs:
  main: &main
    short_description: Send the monitor's events and alerts to your own tools, and serve its metrics
    description:
      - It follows the role C(monitor). A change restarts the monitor. No output or token is logged or shown in a diff.
    options:
      alerts_outputs:
        type: raw
        default: [{type: file, name: events}]
        description:
          - A list of up to 32 outputs. The default writes `/var/log/honeyfarm-monitor/events.jsonl`.
          - "Each has a `type`: `file`, `syslog`, `webhook` or `slack`. All but a file need a `url`."
          - It may have `name`, `send`, `threshold`, `path`, `headers` and `ca_file`, which `docs/alerts.md` describes.
      alerts_digest_every:
        type: raw
        default: 1h
        description: Time from the first event that makes no alert of its own until the digest is sent.
      alerts_repeat_after:
        type: raw
        default: 1h
        description: Time for which a source makes no second alert, unless its severity rises.
      alerts_silent_after:
        type: raw
        default: 2m
        description: Time after which a node that does not answer makes an alert.
      alerts_certificate_days:
        type: int
        default: 14
        description: Days before the end of a node's certificate at which alerts begin.
      alerts_metrics_address:
        type: str
        default: 127.0.0.1
        description: Address on which the monitor serves Prometheus, or empty for none.
      alerts_metrics_port:
        type: int
        default: 9464
        description: TCP port of the metrics.
      alerts_metrics_token:
        type: raw
        default: ""
        description: Bearer token that a scrape must send. Off loopback it is required, with 16 characters or more.
  preflight: *main
