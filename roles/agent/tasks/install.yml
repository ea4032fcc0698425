---
- name: Look for the agent
  ansible.builtin.stat:
    path: /usr/bin/honeyfarm
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __agent_program

- name: Install the agent, and CRIU with it
  ansible.builtin.apt:
    name: honeyfarm
    update_cache: true
    install_recommends: false
  when: not __agent_program.stat.exists and not ansible_check_mode

# A fresh host has no package lists, and a check must not fetch them.
- name: Report that the agent would be installed
  ansible.builtin.debug:
    msg: honeyfarm
  changed_when: true
  when: not __agent_program.stat.exists and ansible_check_mode
