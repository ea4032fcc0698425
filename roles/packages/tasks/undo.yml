---
- name: Install the packages that the node had
  honeyfarm.deploy.package_switch:
    build: "{{ __rollout_before.state.build }}"
    versions: "{{ __rollout_before.state.versions }}"
