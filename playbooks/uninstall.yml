---
# Returns hosts to Debian's packages. Sites and balancers go on serving, and events and recordings stay.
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
      loop: [/etc/honeyfarm, /run/honeyfarm]
