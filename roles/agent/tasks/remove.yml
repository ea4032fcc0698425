---
- name: Look for the agent
  ansible.builtin.stat:
    path: /usr/lib/systemd/system/honeyfarm-agent.service
  register: __agent_unit

- name: Stop the agent
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    enabled: false
    state: stopped
  when: __agent_unit.stat.exists
