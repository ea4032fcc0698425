---
haproxy_mode: passthrough
haproxy_pools:
  - {group: webservers, http_port: 80, https_port: 443}
haproxy_certificates: []
haproxy_proxy_protocol_from: []
haproxy_forwarded_for_from: []
haproxy_ipv6: true
haproxy_idle_timeout: 5m
haproxy_virtual_address: ""
