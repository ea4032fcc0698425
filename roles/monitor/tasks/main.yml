---
- name: Check the monitor's settings
  ansible.builtin.import_tasks: preflight.yml

- name: Make the monitor's user
  ansible.builtin.user:
    name: honeyfarm-monitor
    system: true
    home: /var/lib/honeyfarm-monitor
    create_home: false
    shell: /usr/sbin/nologin
  register: __monitor_user

- name: Make the monitor's folder for settings
  ansible.builtin.file:
    path: /etc/honeyfarm/monitor
    state: directory
    mode: "0755"

- name: Give the monitor a certificate
  ansible.builtin.import_role:
    name: honeyfarm.deploy.pki
  vars:
    __pki_for_monitor: true

- name: Configure the monitor
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ __monitor_checked.value | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/monitor/monitor.yml
    mode: "0644"
    validate: /usr/bin/honeyfarm monitor --check %s
  notify: Restart the monitor

- name: Start the monitor
  ansible.builtin.systemd_service:
    name: honeyfarm-monitor
    enabled: true
    state: started
  # In check mode, a unit that has yet to be installed cannot be looked at.
  when: not (ansible_check_mode and __monitor_user is changed)
