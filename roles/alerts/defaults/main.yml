---
alerts_outputs:
  - {type: file, name: events}
alerts_digest_every: 1h
alerts_repeat_after: 1h
alerts_silent_after: 2m
alerts_certificate_days: 14
alerts_metrics_address: 127.0.0.1
alerts_metrics_port: 9464
alerts_metrics_token: ""
