---
- name: Install HAProxy
  ansible.builtin.apt:
    name: haproxy
    install_recommends: false
    policy_rc_d: 101
  register: __loadbalancer_install
