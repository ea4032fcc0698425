---
# Returns hosts to Debian's packages. Sites and balancers go on serving, and events and recordings stay.
- name: End key custody
  hosts: webservers:loadbalancers{{ ':key_hosts' if 'key_hosts' in groups | default([]) else '' }}
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Put the keys back in their files
      ansible.builtin.import_role:
        name: honeyfarm.deploy.key_custody
        tasks_from: remove

    - name: Remove the packages from hosts that had them for that alone
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
        tasks_from: remove
      when: group_names | intersect(['webservers', 'decoy_hosts', 'monitors']) | length == 0

- name: Take the heap guard out of the web nodes
  hosts: webservers
  gather_facts: false
  become: true
  tasks:
    - name: Turn the heap guard off
      ansible.builtin.import_role:
        name: honeyfarm.deploy.heap_guard
        tasks_from: remove

- name: Give the web nodes Debian's server
  ansible.builtin.import_playbook: stock.yml

- name: Remove honeyfarm
  hosts: webservers:decoy_hosts:monitors
  gather_facts: false
  become: true
  force_handlers: true
  tasks:
    - name: Stop the agent, which records the files of the last sessions
      ansible.builtin.import_role:
        name: honeyfarm.deploy.agent
        tasks_from: remove

    - name: Stop the monitor
      ansible.builtin.import_role:
        name: honeyfarm.deploy.monitor
        tasks_from: remove
      when: "'monitors' in group_names"

    - name: Remove the packages
      ansible.builtin.import_role:
        name: honeyfarm.deploy.packages
        tasks_from: remove

    - name: Remove the decoys
      ansible.builtin.import_role:
        name: honeyfarm.deploy.decoy
        tasks_from: remove

    - name: Remove what was added to the server
      ansible.builtin.import_role:
        name: honeyfarm.deploy.webserver
        tasks_from: remove

    - name: Remove the settings, keys and secrets
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: [/etc/honeyfarm, /run/honeyfarm, /run/honeyfarm-decoys.lock, /run/honeyfarm-heap]
