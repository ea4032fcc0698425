---
- name: Install the newest build, and restart what it changes
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - honeyfarm.deploy.packages
