---
- name: Check the settings for signatures
  ansible.builtin.assert:
    that: not __signatures_checked.problem
    fail_msg: "{{ __signatures_checked.problem }}"
    quiet: true
