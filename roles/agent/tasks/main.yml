---
- name: Check the agent's settings
  ansible.builtin.import_tasks: preflight.yml

- name: Install the agent
  ansible.builtin.import_tasks: install.yml

- name: Configure and start the agent
  ansible.builtin.import_tasks: configure.yml
