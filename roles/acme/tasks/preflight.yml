---
- name: Check the ACME settings
  ansible.builtin.assert:
    that: not __acme_checked.problem
    fail_msg: "{{ __acme_checked.problem }}"
    quiet: true
