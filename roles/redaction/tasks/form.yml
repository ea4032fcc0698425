---
- name: Check the form of redaction_secrets
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ __webserver_named.problem or __redaction_items.problem }}"
