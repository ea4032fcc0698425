---
__loadbalancer_pems: "{{ haproxy_certificates | honeyfarm.deploy.check_certificates('haproxy_certificates') }}"
__loadbalancer_given:
  mode: "{{ haproxy_mode }}"
  pools: "{{ haproxy_pools }}"
  certificates: "{{ __loadbalancer_pems.value }}"
  proxy_protocol_from: "{{ haproxy_proxy_protocol_from }}"
  forwarded_for_from: "{{ haproxy_forwarded_for_from }}"
  ipv6: "{{ haproxy_ipv6 }}"
  idle_timeout: "{{ haproxy_idle_timeout }}"
# Another host's role defaults are not in hostvars.
__loadbalancer_node_defaults: "{{ lookup('ansible.builtin.file', role_path ~ '/../webserver/defaults/main.yml') | from_yaml }}"
__loadbalancer_checked: "{{ __loadbalancer_given | honeyfarm.deploy.check_balancer(groups, hostvars, __loadbalancer_node_defaults) }}"
