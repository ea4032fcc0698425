---
- name: Read the files that the inventory does not give
  honeyfarm.deploy.key_files:
    read: "{{ __key_custody_unknown }}"
  register: __key_custody_found
  no_log: true
  when: __key_custody_unknown | length > 0

- name: Ask the key hosts for their keys
  honeyfarm.deploy.key_store:
    fetch: "{{ __key_custody_found.ids }}"
  delegate_to: "{{ item }}"
  loop: "{{ __key_custody_hosts if __key_custody_found.ids | default([]) else [] }}"
  register: __key_custody_fetched
  ignore_unreachable: true
  no_log: true

- name: Check that every key can go where it belongs
  ansible.builtin.assert:
    that: not __key_custody_plan.problem
    fail_msg: "{{ __key_custody_plan.problem }}"
    quiet: true

- name: Give the keys to the key hosts
  honeyfarm.deploy.key_store:
    owner: node {{ inventory_hostname }}
    ids: "{{ __key_custody_plan.value.ids }}"
    stored: "{{ __key_custody_plan.value.stored }}"
  delegate_to: "{{ item }}"
  loop: "{{ __key_custody_hosts if __key_custody.mode == 'host' else [] }}"
  # The trial signature below decides whether those that answered will do.
  ignore_unreachable: true

- name: Install certificates and the keys' handles
  honeyfarm.deploy.key_files:
    files: "{{ __key_custody_plan.value.files }}"
    ids: "{{ __key_custody_plan.value.ids if __key_custody.mode == 'local' else omit }}"
    stored: "{{ __key_custody_plan.value.stored if __key_custody.mode == 'local' else omit }}"
    servers: "{{ __key_custody_servers }}"
  register: __key_custody_written
