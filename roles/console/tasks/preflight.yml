---
- name: Check the console's settings
  ansible.builtin.assert:
    that: not __console_checked.problem
    fail_msg: "{{ __console_checked.problem }}"
    quiet: true
