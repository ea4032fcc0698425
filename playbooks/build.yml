---
- name: Build the packages
  hosts: builders[0]
  gather_facts: false
  become: true
  roles:
    - honeyfarm.deploy.package_build
