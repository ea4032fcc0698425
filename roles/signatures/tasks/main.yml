---
- name: Write the settings for signatures
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ (__signatures_checked.value or undef(__signatures_checked.problem)) | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/conf.d/signatures.yml
    mode: "0644"
    validate: /usr/bin/honeyfarm check-config %s
  notify: Apply the settings for signatures
