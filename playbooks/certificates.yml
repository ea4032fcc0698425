---
# Orders the ACME certificates that are due, and installs every certificate that has changed.
- name: Order certificates
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Order those that are due
      ansible.builtin.import_role:
        name: honeyfarm.deploy.acme

- name: Install certificates on the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Check the certificates
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver
        tasks_from: preflight

    - name: Install them
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver
        tasks_from: certificates

- name: Install certificates on the balancers
  hosts: loadbalancers
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Check the certificates
      ansible.builtin.import_role:
        name: honeyfarm.deploy.loadbalancer
        tasks_from: preflight

    - name: Install them
      ansible.builtin.import_role:
        name: honeyfarm.deploy.loadbalancer
        tasks_from: certificates
