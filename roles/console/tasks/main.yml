---
- name: Check the console's settings
  ansible.builtin.import_tasks: preflight.yml

- name: Install the console's certificate
  ansible.builtin.copy:
    content: "{{ console_certificate }}"
    dest: "{{ __console_pem }}"
    group: honeyfarm-monitor
    mode: "0640"
    validate: /usr/bin/honeyfarm console --check-certificate %s
  diff: false
  when: "'certificate' in __console_checked.value"

- name: Configure the console
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ __console_checked.value | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/monitor/console.yml
    mode: "0644"
  notify: Restart the monitor

- name: Remove a certificate that is no longer named
  ansible.builtin.file:
    path: "{{ __console_pem }}"
    state: absent
  when: "'certificate' not in __console_checked.value"
