---
argument_specs:
  main: &main
    short_description: Put HAProxy in front of the web nodes
    description:
      - HAProxy goes round the nodes and tells them each client's address with the PROXY protocol. It checks them every 2 seconds.
        Its runtime socket is `/run/haproxy/admin.sock`. A reload drops no connection.
      - Connections beyond the workers of a prefork Apache wait in HAProxy, so that its health checks still get through.
    options:
      haproxy_mode:
        type: raw
        default: passthrough
        description:
          - "`passthrough` forwards TCP, so that TLS and malformed requests reach the honey-patches intact."
          - "`terminate` ends TLS and reads HTTP, for sites behind a CDN. Each request goes to a node's HTTP port, unencrypted,
            on a connection of its own. HAProxy itself refuses some malformed attacks, which then raise no event."
      haproxy_pools:
        type: list
        elements: dict
        default:
          - {group: webservers, http_port: 80, https_port: 443}
        description: The ports to listen on, and the nodes behind them.
        options:
          group: {type: str, required: true, description: An inventory group of web nodes.}
          http_port: {type: int, description: The balancer's port for HTTP.}
          https_port: {type: int, description: The balancer's port for HTTPS.}
      haproxy_certificates:
        type: raw
        default: []
        description: The certificates for `terminate`, in the form of `webserver_certificates`. The first is the default.
      haproxy_proxy_protocol_from:
        type: raw
        default: []
        description: Addresses or networks of TCP proxies in front of HAProxy. These must send a PROXY header, and nobody else may.
      haproxy_forwarded_for_from:
        type: raw
        default: []
        description: For `terminate`, the addresses or networks of a CDN. Only from these is the last address in `X-Forwarded-For` taken as the client's.
      haproxy_virtual_address:
        type: str
        default: ""
        description: A free IPv4 address on the balancers' network. keepalived keeps it on one that works. Clouds need their own balancer instead.
      haproxy_ipv6:
        type: bool
        default: true
        description: Also listen on IPv6.
      haproxy_idle_timeout:
        type: raw
        default: 5m
        description: How long a connection may stay silent.
  preflight: *main
