---
__rollout_given:
  batch_size: "{{ rollout_batch_size }}"
  drain_timeout: "{{ rollout_drain_timeout }}"
  drain_tasks: "{{ rollout_drain_tasks }}"
  return_tasks: "{{ rollout_return_tasks }}"
  check_url: "{{ rollout_check_url }}"
__rollout_checked: "{{ __rollout_given | honeyfarm.deploy.check_rollout }}"
__rollout: "{{ __rollout_checked.value }}"
__rollout_balancers: "{{ groups['loadbalancers'] | default([]) }}"
__rollout_pools: >-
  {{ __rollout_balancers | map('extract', hostvars) | map(attribute='haproxy_pools', default=[]) | flatten
     | map(attribute='group') | map('trim') | reject('eq', 'webservers') | list }}
__rollout_node_name: "{{ inventory_hostname | regex_replace('[^A-Za-z0-9_.-]', '_') }}"
# It holds how the node was, from before the drain until the return, so that a run that was killed can be finished.
__rollout_record: /var/lib/honeyfarm-rollout.json
