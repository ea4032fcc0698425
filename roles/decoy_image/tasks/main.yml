---
- name: Install the decoys' Debian system
  ansible.builtin.import_tasks: install.yml

- name: Add this farm's invented data
  ansible.builtin.import_tasks: site.yml
