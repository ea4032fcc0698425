---
- name: Build the packages
  hosts: builders[0]
  gather_facts: false
  become: "{{ ansible_user | default('root') != 'root' }}"
  roles:
    - honeyfarm.deploy.package_build
