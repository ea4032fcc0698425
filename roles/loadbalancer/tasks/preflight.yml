---
- name: Check the balancer's settings
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ __loadbalancer_pems.problem or __loadbalancer_checked.problem }}"
