---
- name: Check that the packages have been built
  ansible.builtin.assert:
    that: __packages_index_file is file
    fail_msg: There are no packages in {{ packages_build_dir }}. Build them with "make packages".
    quiet: true
  run_once: true  # noqa: run-once[task]

- name: Compare the node with the build
  honeyfarm.deploy.package_state:
    versions: "{{ __packages_versions }}"
    wanted: "{{ __packages_server }}"
    stamp: "{{ __packages_repository }}/stamp"
  register: __packages_state
