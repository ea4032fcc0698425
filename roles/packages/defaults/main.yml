---
packages_build_dir: "{{ honeyfarm_build_dir | default(role_path | realpath | dirname | dirname ~ '/build') }}"
