---
# A cloud reports an instance as running before it has booted.
- name: Wait for new nodes
  hosts: all
  gather_facts: false
  become: false
  any_errors_fatal: true
  tasks:
    - name: Wait until the node answers
      ansible.builtin.wait_for_connection:
        timeout: 300
