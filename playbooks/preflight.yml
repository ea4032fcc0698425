---
# Changes nothing. A failure on any host ends the run, so site.yml changes nothing either.
- name: Look for blockers
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check that decoys can run
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy
        tasks_from: preflight

- name: Check the balancers
  hosts: loadbalancers
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check HAProxy's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.loadbalancer
        tasks_from: preflight

- name: Check the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check the sites
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver
        tasks_from: preflight

    - name: Check the ACME settings
      ansible.builtin.include_role:
        name: honeyfarm.deploy.acme
        tasks_from: preflight
      when: acme_certificates | default([]) | length > 0

    - name: Check the heap guard's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.heap_guard
        tasks_from: preflight

    - name: Check the settings for signatures
      ansible.builtin.import_role:
        name: honeyfarm.deploy.signatures
        tasks_from: preflight

    - name: Check what is to be armed
      ansible.builtin.import_role:
        name: honeyfarm.deploy.honeypatch
        tasks_from: preflight
      vars:
        __honeypatch_install_pending: true

    - name: Check the secrets
      ansible.builtin.import_role:
        name: honeyfarm.deploy.redaction
        tasks_from: preflight
      vars:
        __redaction_install_pending: true

- name: Check the hosts that run decoys
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check the packages
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
        tasks_from: preflight
      tags: [packages]

    - name: Check the certificates' settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.pki
        tasks_from: preflight

    - name: Check the agent's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.agent
        tasks_from: preflight

- name: Check the hosts that hold keys
  hosts: webservers:loadbalancers{{ ':key_hosts' if 'key_hosts' in groups | default([]) else '' }}
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Check key custody's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.key_custody
        tasks_from: preflight

- name: Check the monitor
  hosts: monitors
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check the monitor's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.monitor
        tasks_from: preflight

    - name: Check the console's settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.console
        tasks_from: preflight

    - name: Check the alerts' settings
      ansible.builtin.import_role:
        name: honeyfarm.deploy.alerts
        tasks_from: preflight
