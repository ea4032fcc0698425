---
haproxy_pools:
  - {group: nginx, http_port: 8081, https_port: 8441}
  - {group: apache, http_port: 8082, https_port: 8442}
  - {group: lighttpd, http_port: 8083, https_port: 8443}
haproxy_certificates: "{{ lab_certificates }}"
# LXD's proxy devices, which publish these ports on the host.
haproxy_proxy_protocol_from: [127.0.0.1]
haproxy_virtual_address: "{{ honeyfarm_address | regex_replace('[0-9]+$', '10') if groups['loadbalancers'] | length > 1 else '' }}"
