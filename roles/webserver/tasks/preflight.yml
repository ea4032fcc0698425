---
- name: Look at the settings and the node
  ansible.builtin.import_tasks: inspect.yml

- name: Check the certificates, and that no site would be lost
  ansible.builtin.assert:
    that:
      - not __webserver_pems.problem
      - not (__webserver_checked.value.sites and __webserver_node.other_sites)
    fail_msg: "{{ __webserver_pems.problem or lost_sites }}"
    quiet: true
  vars:
    lost_sites: >-
      webserver_sites replaces the server's configuration, which would stop serving
      {{ __webserver_node.other_sites | join(', ') }}. Move these into webserver_sites and disable them,
      or leave webserver_sites empty to keep your own configuration.

- name: Keep the checked settings
  ansible.builtin.set_fact:
    __webserver: "{{ __webserver_checked.value }}"
