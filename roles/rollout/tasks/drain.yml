---
- name: Take the node out of our balancers
  honeyfarm.deploy.balancer_node:
    node: "{{ __rollout_node_name }}"
    state: drain
  delegate_to: "{{ item }}"
  loop: "{{ __rollout_balancers if 'webservers' in group_names else [] }}"
  register: __rollout_drained
  # One at a time, so that two nodes cannot each leave the pool to the other.
  throttle: 1

- name: Take the node out of your balancer
  ansible.builtin.include_tasks: "{{ __rollout.drain_tasks }}"
  when: __rollout.drain_tasks != '' and group_names | intersect(['webservers', 'loadbalancers']) | length > 0

- name: Take the balancer out of AWS's network load balancer
  ansible.builtin.include_tasks: aws_drain.yml
  when: honeyfarm_target_groups | default([]) | length > 0

- name: Let the web server finish its connections
  honeyfarm.deploy.server_drain:
    timeout: "{{ __rollout.drain_timeout }}"
  when:
    - "'webservers' in group_names"
    - __rollout.drain_tasks != '' or __rollout_drained.results | default([]) | selectattr('drained') | list | length > 0

- name: Let the balancer finish its connections
  honeyfarm.deploy.balancer_drain:
    address: "{{ haproxy_virtual_address | default('') | trim }}"
    successors: "{{ __rollout_balancers | sort | reject('eq', inventory_hostname) | map('extract', hostvars, 'honeyfarm_address') | list }}"
    timeout: "{{ __rollout.drain_timeout }}"
  when: "'loadbalancers' in group_names"
