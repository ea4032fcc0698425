---
- name: Find out what the node has
  ansible.builtin.include_tasks: preflight.yml
  when: __packages_state is not defined

- name: Send the build
  ansible.builtin.include_tasks: send.yml
  when: __packages_state.build != __packages_build and not ansible_check_mode

- name: Change the nodes that serve, in turns
  ansible.builtin.include_tasks: rollout.yml
  vars:
    __packages_change: change.yml
    __packages_field: outdated
    __packages_drain: "{{ __packages_restarts }}"
    __packages_verify: "{{ 'honeyfarm-agent' in __packages_state.running and __packages_serving and __packages_state.patched | length > 0 }}"
  when: not ansible_check_mode

- name: Install the build, and delete older ones
  honeyfarm.deploy.package_switch:
    build: "{{ __packages_build }}"
    versions: "{{ __packages_wanted }}"
    prune: true
  when: >-
    __packages_state.build != __packages_build or __packages_state.outdated | length > 0
    or __packages_state.unfinished | length > 0 or 'honeyfarm' not in __packages_state.installed
