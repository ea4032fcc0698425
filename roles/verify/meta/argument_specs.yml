---
argument_specs:
  main:
    short_description: Prove that a live node diverts, and that its clones hold no secret
    description:
      - On each node it plants fresh secrets as past and still-connected clients, sends each armed CVE's probes to 127.0.0.1
        over HTTP and HTTPS, and searches each clone for those secrets, for `redaction_secrets` and for the TLS private keys.
      - Its requests show in the access log. Its events have `honeyfarm.self_test` and are no alerts.
    options:
      verify_host:
        type: str
        default: localhost
        description: The Host header of the probes.
      verify_requests:
        type: dict
        default: {}
        description: For a site that lacks a path of the catalogue's probes, the whole request to send for that CVE id.
