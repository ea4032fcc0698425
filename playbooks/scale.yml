---
# Makes the farm the size that Terraform's pool_sizes gives. docs/scaling.md has the steps.
- name: Resize the farm
  hosts: localhost
  connection: local
  gather_facts: false
  become: false
  roles:
    - honeyfarm.deploy.scaling
