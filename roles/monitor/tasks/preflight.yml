---
- name: Check the monitor's settings
  ansible.builtin.assert:
    that: not __monitor_checked.problem
    fail_msg: "{{ __monitor_checked.problem }}"
    quiet: true
