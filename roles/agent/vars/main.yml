---
__agent_given:
  shared_proxies: "{{ agent_shared_proxies }}"
  port: "{{ agent_port }}"
  monitors: "{{ groups['monitors'] | default([]) }}"
  budget: "{{ agent_budget }}"
  limits: "{{ agent_limits }}"
__agent_checked: >-
  {{ __agent_given | honeyfarm.deploy.check_agent(inventory_hostname, groups['decoy_hosts'] | default([]), hostvars) }}
