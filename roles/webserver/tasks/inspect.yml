---
# The honeypatch role imports this file too.
- name: Check the web server's settings
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ __webserver_named.problem or __webserver_checked.problem }}"

- name: Inspect the web server
  honeyfarm.deploy.server_info:
    server: "{{ __webserver_server }}"
    packages: "{{ __webserver_wanted }}"
  register: __webserver_info
