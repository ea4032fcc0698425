---
- name: Check how the secrets are named
  ansible.builtin.import_tasks: form.yml

- name: Apply them
  ansible.builtin.import_tasks: apply.yml
