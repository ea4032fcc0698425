---
# Changes nothing but apt's lists. Reports what is armed where, and fails each node that has a finding.
- name: Audit the nodes
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  roles:
    - honeyfarm.deploy.audit
