---
- name: Have the agent read the heap guard's settings
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    state: reloaded
  when: not ansible_check_mode
