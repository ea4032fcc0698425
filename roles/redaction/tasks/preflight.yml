---
- name: Check how the secrets are named
  ansible.builtin.import_tasks: form.yml

- name: Resolve the secrets without writing them
  ansible.builtin.include_tasks: resolve.yml
  when: __redaction_items.value | length > 0
  vars:
    __redaction_trial: true
