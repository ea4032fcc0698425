---
- name: Install the packages
  ansible.builtin.import_tasks: install.yml
