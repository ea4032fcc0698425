---
__loadbalancer_pems: >-
  {{ haproxy_certificates | honeyfarm.deploy.check_certificates(
       'haproxy_certificates', acme_certificates | default([]), honeyfarm_state_dir | default('')) }}
__loadbalancer_given:
  mode: "{{ haproxy_mode }}"
  pools: "{{ haproxy_pools }}"
  certificates: "{{ __loadbalancer_pems.value }}"
  proxy_protocol_from: "{{ haproxy_proxy_protocol_from }}"
  forwarded_for_from: "{{ haproxy_forwarded_for_from }}"
  virtual_address: "{{ haproxy_virtual_address }}"
  ipv6: "{{ haproxy_ipv6 }}"
  idle_timeout: "{{ haproxy_idle_timeout }}"
# Another host's role defaults are not in hostvars.
__loadbalancer_node_defaults: "{{ lookup('ansible.builtin.file', role_path ~ '/../webserver/defaults/main.yml') | from_yaml }}"
__loadbalancer_checked: "{{ __loadbalancer_given | honeyfarm.deploy.check_balancer(groups, hostvars, __loadbalancer_node_defaults) }}"
__loadbalancer_interface: "{{ (__loadbalancer_links.stdout | from_json | selectattr('ifname', 'defined') | first).ifname }}"
# Each program with its package. An image gets them all.
__loadbalancer_programs: >-
  {{ {'haproxy': 'haproxy'} | combine({'keepalived': 'keepalived', 'nft': 'nftables'}
                                      if haproxy_virtual_address | trim or 'loadbalancers' not in group_names else {}) }}
__loadbalancer_missing: >-
  {{ __loadbalancer_programs | reject('in', __loadbalancer_found.files | map(attribute='path') | map('basename') | list)
     | map('extract', __loadbalancer_programs) | list }}
