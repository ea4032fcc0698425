---
- name: Start the balancer
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: started
  loop: "{{ ['haproxy'] + (['keepalived'] if haproxy_virtual_address | default('') | trim else []) }}"
  when: "'loadbalancers' in group_names"

- name: Put the node back into our balancers
  honeyfarm.deploy.balancer_node:
    node: "{{ __rollout_node_name }}"
    state: ready
  delegate_to: "{{ item }}"
  loop: "{{ __rollout_balancers if 'webservers' in group_names else [] }}"

- name: Put the balancer back into AWS's network load balancer
  ansible.builtin.include_tasks: aws_return.yml
  when: honeyfarm_target_groups | default([]) | length > 0

- name: Put the node back into your balancer
  ansible.builtin.include_tasks: "{{ __rollout.return_tasks }}"
  when: __rollout.return_tasks != '' and group_names | intersect(['webservers', 'loadbalancers']) | length > 0
