---
- name: Put an operator's own things on the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Plant secrets, and files that must not be served
      ansible.builtin.script: files/plant.sh
      when: "'webservers' in group_names"

    - name: Start a backend
      ansible.builtin.command:
        argv: [systemd-run, python3, -c, "{{ lookup('ansible.builtin.file', 'backend.py') }}"]
      changed_when: true
      when: inventory_hostname == 'front'
