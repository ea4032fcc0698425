---
- name: Install the build
  honeyfarm.deploy.package_switch:
    build: "{{ __packages_build }}"
    versions: "{{ __packages_wanted }}"
