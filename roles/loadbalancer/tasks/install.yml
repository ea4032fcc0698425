---
- name: Look for the balancer's programs
  ansible.builtin.find:
    paths: /usr/sbin
    patterns: "{{ __loadbalancer_programs | list }}"
  register: __loadbalancer_found

- name: Install those that are missing
  ansible.builtin.apt:
    name: "{{ __loadbalancer_missing }}"
    update_cache: true
    install_recommends: false
    policy_rc_d: 101
  when: __loadbalancer_missing | length > 0 and not ansible_check_mode

# A fresh host has no package lists, and a check must not fetch them.
- name: Report the packages that would be installed
  ansible.builtin.debug:
    msg: "{{ __loadbalancer_missing }}"
  changed_when: true
  when: __loadbalancer_missing | length > 0 and ansible_check_mode
