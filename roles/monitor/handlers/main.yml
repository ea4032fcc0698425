---
- name: Restart the monitor
  ansible.builtin.systemd_service:
    name: honeyfarm-monitor
    state: restarted
  when: not ansible_check_mode
