---
- name: Check every host before changing any
  ansible.builtin.import_playbook: preflight.yml

- name: Set up the runtime
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Install the honey-patched packages
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
      tags: [packages]

    - name: Set up decoys
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy

    - name: Issue certificates
      ansible.builtin.import_role:
        name: honeyfarm.deploy.pki

    - name: Run the agent
      ansible.builtin.import_role:
        name: honeyfarm.deploy.agent

- name: Set up key custody
  hosts: webservers:loadbalancers{{ ':key_hosts' if 'key_hosts' in groups | default([]) else '' }}
  gather_facts: false
  become: true
  tasks:
    - name: Run the key service
      ansible.builtin.import_role:
        name: honeyfarm.deploy.key_custody

- name: Set up the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Install the lab's site
      ansible.builtin.import_role:
        name: honeyfarm.deploy.lab_site
      when: lab_site_enabled | bool

    # Before the server, which then starts guarded on a new node.
    - name: Guard the heap
      ansible.builtin.import_role:
        name: honeyfarm.deploy.heap_guard
      tags: [heap_guard]

    - name: Run the web server
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver

    - name: Name the secrets
      ansible.builtin.import_role:
        name: honeyfarm.deploy.redaction
      vars:
        __redaction_install_pending: "{{ ansible_check_mode }}"

    - name: Arm the honey-patches
      ansible.builtin.import_role:
        name: honeyfarm.deploy.honeypatch
      vars:
        __honeypatch_install_pending: "{{ ansible_check_mode }}"

    - name: Learn signatures
      ansible.builtin.import_role:
        name: honeyfarm.deploy.signatures
      tags: [signatures]

- name: Set up the balancers
  hosts: loadbalancers
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Run HAProxy
      ansible.builtin.import_role:
        name: honeyfarm.deploy.loadbalancer

- name: Get certificates over ACME
  ansible.builtin.import_playbook: certificates.yml
  when: acme_certificates | default([]) | length > 0

- name: Set up the monitor
  hosts: monitors
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Install the honeyfarm command
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
      tags: [packages]

    - name: Run the monitor
      ansible.builtin.import_role:
        name: honeyfarm.deploy.monitor

    - name: Serve the console
      ansible.builtin.import_role:
        name: honeyfarm.deploy.console

    - name: Send alerts
      ansible.builtin.import_role:
        name: honeyfarm.deploy.alerts
      tags: [alerts]
