---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

- name: Find the units that are guarded
  ansible.builtin.find:
    paths: /etc/systemd/system
    patterns: "{{ __heap_guard_drop_in }}"
    recurse: true
    depth: 2
  register: __heap_guard_found

- name: Configure the agent
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ {'heap_guard': __heap_guard.agent} | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/conf.d/heap-guard.yml
    mode: "0644"
    validate: /usr/bin/honeyfarm check-config %s
  when: __heap_guard.agent.enabled or __heap_guard_found.matched > 0
  notify: Have the agent read the heap guard's settings

- name: Change which units are guarded
  ansible.builtin.include_tasks: switch.yml
  when: __heap_guard_changing | length > 0
