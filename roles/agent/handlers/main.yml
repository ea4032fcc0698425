---
- name: Reload the agent, or start it
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    state: reloaded
  when: not ansible_check_mode
  listen: Reload honeyfarm-agent
