---
- name: Plan to replace this turn's nodes
  ansible.builtin.import_tasks: plan.yml
  vars:
    __scaling_replacing: "{{ __scaling_nodes }}"

- name: Drain and replace them
  ansible.builtin.import_tasks: apply.yml

- name: Put them into service
  ansible.builtin.import_tasks: finish.yml
