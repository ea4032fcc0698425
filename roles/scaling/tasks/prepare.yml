---
- name: Check the settings
  ansible.builtin.assert:
    that:
      - honeyfarm_state_dir is defined
      - scaling_terraform_dir is defined and scaling_terraform_dir is directory
    fail_msg: >-
      For the group "all", set scaling_terraform_dir to the folder in which you run Terraform,
      and honeyfarm_state_dir to a private folder on the controller.
    quiet: true

- name: Check the command's options
  honeyfarm.deploy.run_playbooks: {playbooks: [], hosts: []}

- name: Make a private folder for plans
  ansible.builtin.file:
    path: "{{ __scaling_marks }}"
    state: directory
    mode: "0700"
  check_mode: false
  changed_when: false

- name: Plan
  ansible.builtin.import_tasks: plan.yml
  vars:
    __scaling_replacing: []
