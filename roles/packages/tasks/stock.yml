---
- name: Load the rollout's settings
  ansible.builtin.import_role:
    name: honeyfarm.deploy.rollout
    tasks_from: context

- name: Check them
  ansible.builtin.assert:
    that: not __rollout_checked.problem
    fail_msg: "{{ __rollout_checked.problem }}"
    quiet: true

- name: Read Debian's repositories
  ansible.builtin.apt:
    update_cache: true
  changed_when: false
  when: not ansible_check_mode

- name: Find out what the node has
  honeyfarm.deploy.package_state:
    record: "{{ __rollout_record }}"
    debian: true
  register: __packages_state

- name: Change the nodes that serve, in turns
  ansible.builtin.include_tasks: rollout.yml
  vars:
    __packages_change: debian.yml
    __packages_field: not_debians
    __packages_drain: true
    __packages_verify: false
  when: not ansible_check_mode

- name: Change the other nodes
  ansible.builtin.import_tasks: debian.yml
