---
- name: Ask Terraform for a plan
  ansible.builtin.command:
    argv: >-
      {{ __scaling_command + ['plan', '-input=false', '-no-color', '-out=' ~ __scaling_plan_file]
         + __scaling_replacing | map('extract', __scaling_addresses | default({})) | map('regex_replace', '^', '-replace=') | list }}
  check_mode: false
  changed_when: false

- name: Read it
  ansible.builtin.command:
    argv: "{{ __scaling_command + ['show', '-json', __scaling_plan_file] }}"
  register: __scaling_shown
  check_mode: false
  changed_when: false
  # The root may hold more than the farm, and this shows sensitive values.
  no_log: true

- name: Sort its nodes
  ansible.builtin.set_fact:
    __scaling_plan: "{{ __scaling_shown.stdout | from_json | honeyfarm.deploy.check_plan(groups.all, __scaling_replacing) }}"

- name: Check that it drops no request
  ansible.builtin.assert:
    that: not __scaling_plan.problem
    fail_msg: "{{ __scaling_plan.problem }}"
    quiet: true
