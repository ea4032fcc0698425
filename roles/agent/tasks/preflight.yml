---
- name: Check the agent's settings
  ansible.builtin.assert:
    that: not __agent_checked.problem
    fail_msg: "{{ __agent_checked.problem }}"
    quiet: true
