---
- name: Look at the web server
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: inspect

- name: Check what is to be armed
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    # Disarming is always allowed.
    problem: "{{ __honeypatch_policy.problem or (__honeypatch_armable.problem if __honeypatch_policy.value else '') }}"
