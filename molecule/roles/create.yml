---
- name: Create the instances
  hosts: all
  gather_facts: false
  vars:
    ansible_connection: local
  tasks:
    - name: Launch a node from the image
      ansible.builtin.command:
        argv: [lxc, launch, --quiet, --profile, honeyfarm, honeyfarm, "{{ test_instance }}"]
      changed_when: true

    - name: Launch a bare Debian host  # noqa: run-once[task]
      ansible.builtin.command:
        argv: [lxc, launch, --quiet, --profile, honeyfarm, honeyfarm-base, honeyfarm-test-roles-fresh]
      run_once: true
      changed_when: true

    - name: Wait for the node's address
      ansible.builtin.command:
        argv: [lxc, list, --format, csv, --columns, "4", "^{{ test_instance }}$"]
      register: test_listing
      until: "'(eth0)' in test_listing.stdout"
      retries: 60
      delay: 1
      changed_when: false

    - name: Create the scenario's state folder
      ansible.builtin.file:
        path: "{{ honeyfarm_state_dir }}"
        state: directory
        mode: "0700"

    - name: Note the address for the inventory
      ansible.builtin.copy:
        content: "{{ test_listing.stdout | regex_search('[0-9.]+(?= .eth0)') }}"
        dest: "{{ honeyfarm_state_dir }}/address-{{ inventory_hostname }}"
        mode: "0600"
