---
- name: Install LXC and the decoys' system
  ansible.builtin.import_tasks: install.yml

- name: Make the agent's configuration folder
  ansible.builtin.file:
    path: /etc/honeyfarm/conf.d
    state: directory
    mode: "0755"

- name: Configure the pool
  ansible.builtin.import_tasks: configure.yml
