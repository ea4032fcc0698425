---
# Arms and disarms, and applies secrets, timeouts and pool sizes, on a farm that site.yml has set up.
- name: Check the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check what is to be armed
      ansible.builtin.import_role:
        name: honeyfarm.deploy.honeypatch
        tasks_from: preflight

    - name: Check the secrets
      ansible.builtin.import_role:
        name: honeyfarm.deploy.redaction
        tasks_from: preflight

- name: Check the hosts that run decoys
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check that decoys can run
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy
        tasks_from: preflight

- name: Size the pools
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Configure decoys
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy
        tasks_from: configure

- name: Arm the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Name the secrets
      ansible.builtin.import_role:
        name: honeyfarm.deploy.redaction
        tasks_from: apply

    - name: Arm the honey-patches
      ansible.builtin.import_role:
        name: honeyfarm.deploy.honeypatch
        tasks_from: arm
