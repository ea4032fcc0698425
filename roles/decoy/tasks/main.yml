---
- name: Install LXC
  ansible.builtin.import_tasks: packages.yml

- name: Install the decoys' Debian system
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: install

- name: Make the agent's configuration folder
  ansible.builtin.file:
    path: /etc/honeyfarm/conf.d
    state: directory
    mode: "0755"

- name: Configure the pool
  ansible.builtin.import_tasks: configure.yml
