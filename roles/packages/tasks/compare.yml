---
- name: Load the rollout's settings
  ansible.builtin.import_role:
    name: honeyfarm.deploy.rollout
    tasks_from: context

- name: Compare the node with the build
  honeyfarm.deploy.package_state:
    versions: "{{ __packages_versions if __packages_index_file is file else {} }}"
    wanted: "{{ __packages_server }}"
    record: "{{ __rollout_record }}"
  register: __packages_state
