---
__agent_hosts_decoys: "{{ 'decoy_hosts' in group_names }}"
__agent_decoy_hosts: "{{ [] if __agent_hosts_decoys else groups['decoy_hosts'] | default([]) }}"
__agent_proxies: >-
  {{ (agent_shared_proxies.split(',') if agent_shared_proxies is string else agent_shared_proxies or [])
     | map('string') | map('trim') | select | list }}
__agent_budget: "{{ dict(agent_budget | list | zip(agent_budget.values() | map('int'))) }}"
