---
- name: Check key custody's settings
  ansible.builtin.assert:
    that: not __key_custody_checked.problem
    fail_msg: "{{ __key_custody_checked.problem }}"
    quiet: true
