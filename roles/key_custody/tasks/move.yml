---
- name: Rewrite the files, and reload the servers
  ansible.builtin.import_tasks: write.yml
  vars:
    __key_custody_pems: []
    __key_custody_servers: reload

- name: Destroy the node's own copies
  honeyfarm.deploy.key_store:
    owner: tls
  when: __key_custody.mode != 'local'

- name: Destroy the key hosts' copies
  honeyfarm.deploy.key_store:
    owner: node {{ inventory_hostname }}
  delegate_to: "{{ item }}"
  loop: "{{ __key_custody_hosts }}"
  ignore_unreachable: true
  when: __key_custody.mode != 'host'
