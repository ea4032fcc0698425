---
- name: Install the server's certificates
  ansible.builtin.import_role:
    name: honeyfarm.deploy.certificates
    rolespec_validate: false
  vars:
    certificates_pems: "{{ __webserver_pems.value }}"
    certificates_handler: Reload the web server
