---
# The redaction role imports this file for the server's name and its handlers.
- name: Check the web server's settings
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: "{{ (webserver_name | honeyfarm.deploy.check_server_name).problem or __webserver_checked.problem }}"
