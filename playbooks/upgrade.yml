---
# Brings every node to the newest build: a canary of each pool first, then batches. docs/operations.md has the steps.
- name: Check the hosts
  hosts: webservers:decoy_hosts:monitors
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Read Debian's repositories
      ansible.builtin.apt:
        update_cache: true
      changed_when: false
      when: not ansible_check_mode and not honeyfarm_offline | default(false) | bool
      tags: [debian]

    - name: Compare each with the build
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
        tasks_from: preflight

- name: Upgrade the packages
  hosts: webservers:decoy_hosts:monitors
  gather_facts: false
  become: true
  roles:
    - honeyfarm.deploy.packages

- name: Upgrade the decoys
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  force_handlers: true
  tags: [debian]
  tasks:
    - name: Make their system anew if Debian has updates for it
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy
        tasks_from: refresh
      when: not honeyfarm_offline | default(false) | bool
