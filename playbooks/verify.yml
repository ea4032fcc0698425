---
# Proves on the live nodes that each armed CVE diverts, and that no clone holds a secret.
- name: Verify the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Trigger and search
      ansible.builtin.import_role:
        name: honeyfarm.deploy.verify
