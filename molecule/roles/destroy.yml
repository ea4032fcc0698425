---
- name: Remove what the scenario made
  hosts: front
  gather_facts: false
  vars:
    ansible_connection: local
  tasks:
    - name: List its instances
      ansible.builtin.command:
        argv: [lxc, list, --format, csv, --columns, n, ^honeyfarm-test-roles-]
      register: test_listing
      changed_when: false

    - name: Delete them
      ansible.builtin.command:
        argv: "{{ ['lxc', 'delete', '--force'] + test_listing.stdout_lines }}"
      when: test_listing.stdout_lines | length > 0
      changed_when: true

    - name: Remove its state
      ansible.builtin.file:
        path: "{{ honeyfarm_state_dir }}"
        state: absent
