---
- name: Learn which server this is
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: context

- name: Check the heap guard's settings
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ __webserver_named.problem or __heap_guard_checked.problem }}"
