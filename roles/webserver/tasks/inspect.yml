---
# The honeypatch role imports this file too.
- name: Check the settings
  ansible.builtin.import_tasks: settings.yml

- name: Inspect the web server
  honeyfarm.deploy.server_info:
    server: "{{ __webserver_server }}"
    packages: "{{ __webserver_wanted }}"
  register: __webserver_info
