---
- name: Check the settings of alerts
  ansible.builtin.assert:
    that: not __alerts_checked.problem
    fail_msg: "{{ __alerts_checked.problem }}"
    quiet: true
