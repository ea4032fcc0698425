---
# Changes nothing. A node fails if its story does not hold, or if it has a CVE that no attack can reach.
- name: Audit the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Audit what is armed
      ansible.builtin.import_role:
        name: honeyfarm.deploy.honeypatch
        tasks_from: audit
