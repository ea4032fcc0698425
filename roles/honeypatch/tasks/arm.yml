---
- name: Arm the listed CVEs and no others
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ __honeypatch_policy.value | combine({'self_test': __honeypatch_self_test.value}) | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/conf.d/honeypatch.yml
    mode: "0644"
    validate: /usr/bin/honeyfarm check-config %s
  notify: Have the agent read what is armed
