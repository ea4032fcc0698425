---
- name: Look for the monitor
  ansible.builtin.stat:
    path: /usr/lib/systemd/system/honeyfarm-monitor.service
  register: __monitor_unit

- name: Stop the monitor
  ansible.builtin.systemd_service:
    name: honeyfarm-monitor
    enabled: false
    state: stopped
  when: __monitor_unit.stat.exists

- name: Remove the monitor's settings and key
  ansible.builtin.file:
    path: /etc/honeyfarm/monitor
    state: absent
