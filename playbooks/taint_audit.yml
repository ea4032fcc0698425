---
- name: Audit the redaction with taint tracking
  hosts: builders[0]
  gather_facts: false
  become: true
  roles:
    - honeyfarm.deploy.taint_audit
