---
# Gives the web nodes Debian's own newest server, in turns. Nothing diverts until site.yml installs a build again.
- name: Install Debian's packages
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Replace the honey-patched server
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
        tasks_from: stock
