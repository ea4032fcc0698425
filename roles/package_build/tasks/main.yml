---
# Nothing here is worth predicting, and a builder is thrown away.
- name: Build the packages
  when: not ansible_check_mode
  block:
    - name: Check the operator's patch folders, and what is to be left out
      ansible.builtin.assert:
        that: not (__package_build_extra.problem or __package_build_left_out.problem)
        fail_msg: "{{ __package_build_extra.problem or __package_build_left_out.problem }}"
        quiet: true

    - name: Find Debian's current sources
      ansible.builtin.import_tasks: sources.yml

    - name: Work out what has changed
      ansible.builtin.import_tasks: plan.yml

    - name: Build what the cache lacks
      ansible.builtin.include_tasks: build.yml
      when: __package_build_missing | length > 0

    - name: Gather the results in {{ package_build_dir }}
      ansible.builtin.command:
        argv: >-
          {{ [package_build_source_dir ~ '/packaging/assemble.sh', package_build_dir, package_build_signing_key]
             + __package_build_planned | map(attribute='cached') }}
      register: __package_build_assembled
      changed_when: __package_build_assembled.stdout != ''
      delegate_to: localhost
      become: false
