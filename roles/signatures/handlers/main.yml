---
- name: Apply the settings for signatures
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    state: reloaded
  when: not ansible_check_mode
