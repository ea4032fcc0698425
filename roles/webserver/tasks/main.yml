---
- name: Check the settings and the node
  ansible.builtin.include_tasks: preflight.yml
  when: __webserver is not defined

- name: Install the server
  ansible.builtin.import_tasks: install.yml

- name: Look at what was installed  # noqa: no-handler
  ansible.builtin.include_tasks: inspect.yml
  when: __webserver_install is changed

- name: Install certificates and keys
  ansible.builtin.import_tasks: certificates.yml

- name: Configure PHP
  ansible.builtin.import_tasks: php.yml
  when: __webserver.php

- name: Configure the server
  ansible.builtin.include_tasks: "{{ __webserver_server }}.yml"
  when: __webserver.sites | length > 0

- name: Start the server
  ansible.builtin.systemd_service:
    name: "{{ __webserver_unit }}"
    state: started
    enabled: true
  when: __webserver_has_units
