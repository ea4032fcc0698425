---
- name: Install LXC
  ansible.builtin.import_tasks: packages.yml

- name: Install the decoys' Debian system
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: install.yml
