---
- name: Look at the node
  ansible.builtin.import_tasks: compare.yml

- name: Check that the build can be rolled out
  ansible.builtin.assert:
    that: not problem
    fail_msg: "{{ problem }}"
    quiet: true
  vars:
    problem: >-
      {{ __rollout_checked.problem
         or ('There are no packages in ' ~ packages_build_dir ~ '. Build them with "make packages".' if __packages_index_file is not file else '')
         or (__packages_state.newer[0] ~ ' Build from the current source with "make rebuild", then run this again.' if __packages_state.newer else '') }}
