---
- name: Ask what is behind
  ansible.builtin.command: honeyfarm lag --json
  register: __decoy_lag
  check_mode: false
  changed_when: false

- name: Bring the decoys' system up to date
  ansible.builtin.include_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: "{{ 'refresh' if (__decoy_lag.stdout | from_json).decoy_base else 'install' }}"

- name: Configure the pool
  ansible.builtin.import_tasks: configure.yml
