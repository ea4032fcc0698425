---
- name: Look at the web server
  ansible.builtin.import_tasks: inspect.yml

- name: Check what is to be armed
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    # Disarming is always allowed.
    policy: "{{ __honeypatch_policy }}"
    problem: "{{ policy.problem or (__honeypatch_armable.problem or __honeypatch_self_test.problem if policy.value.cves else '') }}"
