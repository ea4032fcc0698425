---
# Stops every diversion, session and persona, until this is run again with `-e honeyfarm_off=false`.
- name: Set the off switch
  hosts: webservers:decoy_hosts
  gather_facts: false
  become: true
  # A slow or unreachable node holds up no other. It is named at the end, and the run fails.
  strategy: free
  tasks:
    - name: Look at the switch
      ansible.builtin.stat:
        path: /etc/honeyfarm/off
      register: __off_switch

    - name: Switch
      ansible.builtin.command:
        argv: [honeyfarm, "{{ wanted | ternary('off', 'on') }}"]
      changed_when: __off_switch.stat.exists != wanted
      vars:
        wanted: "{{ honeyfarm_off | default(true) | bool }}"
