---
- name: Install the newest build, and restart what it changes
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: "{{ ansible_user | default('root') != 'root' }}"
  any_errors_fatal: true
  roles:
    - honeyfarm.deploy.packages
