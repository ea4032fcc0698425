---
- name: Check that web nodes can find the decoy hosts
  ansible.builtin.assert:
    that:
      - not __agent_hosts_decoys or honeyfarm_address is defined
      - agent_port | int > 0 and agent_port | int < 65536
    fail_msg: >-
      Give the decoy host {{ inventory_hostname }} a honeyfarm_address at which web nodes reach it,
      and an agent_port from 1 to 65535.
    quiet: true
