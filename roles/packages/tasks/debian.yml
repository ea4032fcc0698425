---
- name: Install Debian's own server packages
  honeyfarm.deploy.package_switch:
    build: ""
    versions: "{{ __packages_state.installed }}"
