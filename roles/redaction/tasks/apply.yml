---
- name: Resolve and write the secrets
  ansible.builtin.import_tasks: resolve.yml
  vars:
    __redaction_trial: false

- name: Reload the server before anything is armed
  ansible.builtin.meta: flush_handlers

- name: Note that the server has the new secrets  # noqa: no-handler
  ansible.builtin.file:
    path: "{{ __redaction_result.marker }}"
    state: absent
  when: __redaction_result.changed
