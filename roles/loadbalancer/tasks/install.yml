---
- name: Look for HAProxy
  ansible.builtin.stat:
    path: /usr/sbin/haproxy
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __loadbalancer_program

- name: Install HAProxy
  ansible.builtin.apt:
    name: haproxy
    update_cache: true
    install_recommends: false
    policy_rc_d: 101
  when: not __loadbalancer_program.stat.exists and not ansible_check_mode

# A fresh host has no package lists, and a check must not fetch them.
- name: Report that HAProxy would be installed
  ansible.builtin.debug:
    msg: haproxy
  changed_when: true
  when: not __loadbalancer_program.stat.exists and ansible_check_mode
