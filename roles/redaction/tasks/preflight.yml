---
- name: Resolve the secrets without writing them
  ansible.builtin.import_tasks: resolve.yml
  vars:
    __redaction_trial: true
