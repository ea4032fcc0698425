---
package_build_source_dir: "{{ role_path | realpath | dirname | dirname }}"
package_build_dir: "{{ honeyfarm_build_dir | default(package_build_source_dir ~ '/build') }}"
package_build_cache_dir: >-
  {{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}/honeyfarm/packages
package_build_signing_key: "{{ honeyfarm_state_dir | default(package_build_dir | dirname ~ '/.state') }}/repository.key"
package_build_leave_out: []
