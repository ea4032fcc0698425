---
# The parts of site.yml that move keys.
- name: Set up key custody
  hosts: all
  gather_facts: false
  roles:
    - honeyfarm.deploy.key_custody

- name: Install the certificates
  hosts: webservers
  gather_facts: false
  tasks:
    - name: Write them
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver
        tasks_from: certificates
