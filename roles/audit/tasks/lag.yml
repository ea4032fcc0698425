---
- name: Read Debian's repositories
  ansible.builtin.apt:
    update_cache: true
  changed_when: false
  when: not ansible_check_mode

- name: Ask the node
  ansible.builtin.command: honeyfarm lag --json
  register: __audit_lag
  check_mode: false
  changed_when: false
