---
- name: Check the settings of alerts
  ansible.builtin.import_tasks: preflight.yml

- name: Configure the outputs and metrics
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ __alerts_checked.value | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/monitor/alerts.yml
    owner: root
    group: honeyfarm-monitor
    mode: "0640"
  no_log: true
  diff: false
  notify: Restart the monitor
