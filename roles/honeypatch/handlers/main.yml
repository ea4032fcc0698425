---
- name: Have the agent read what is armed
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    state: reloaded
  when: not ansible_check_mode
