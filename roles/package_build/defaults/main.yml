---
package_build_source_dir: "{{ role_path | realpath | dirname | dirname }}"
package_build_dir: "{{ honeyfarm_build_dir | default(package_build_source_dir ~ '/build') }}"
package_build_cache_dir: >-
  {{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}/honeyfarm/packages
