---
- name: Check the settings and the node
  ansible.builtin.import_tasks: preflight.yml

- name: Arm the node
  ansible.builtin.import_tasks: arm.yml
