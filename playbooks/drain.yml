---
# Takes the hosts that --limit names out of service, once their connections have ended. return.yml puts them back.
- name: Drain
  hosts: all
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Check that only some hosts are meant
      ansible.builtin.assert:
        that: ansible_limit is defined
        fail_msg: Name the hosts to drain with --limit.
        quiet: true

    - name: Take the node out of service
      ansible.builtin.import_role:
        name: honeyfarm.deploy.rollout
        tasks_from: drain

    - name: Hang up, since another machine may take this one's address
      ansible.builtin.meta: reset_connection
