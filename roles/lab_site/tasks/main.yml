---
- name: Install the site
  ansible.builtin.import_tasks: install.yml
