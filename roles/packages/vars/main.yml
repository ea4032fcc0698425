---
__packages_index_file: "{{ packages_build_dir }}/packages/Packages"
__packages_index: "{{ lookup('ansible.builtin.file', __packages_index_file) }}"
__packages_build: "{{ (__packages_index | hash('sha256'))[:16] }}"
__packages_folder: /var/lib/honeyfarm-packages/{{ __packages_build }}
__packages_versions: >-
  {{ dict(__packages_index | regex_findall('^Package: (.+)\n(?:.+\n)*?Version: (.+)$', multiline=true)) }}
__packages_servers: {nginx: nginx, apache: apache2, lighttpd: lighttpd}
__packages_server: >-
  {{ ([webserver_name | trim | lower] if webserver_name is defined else group_names)
     | select('in', __packages_servers) | map('extract', __packages_servers) }}
__packages_wanted: >-
  {{ __packages_versions | dict2items
     | selectattr('key', 'in', __packages_state.outdated + ['honeyfarm'] + (['libhoneyfarm0'] if __packages_restarts else [])) | items2dict }}
# Our library and the servers restart what serves. Our other packages do not.
__packages_restarts: "{{ __packages_state.outdated | reject('eq', 'honeyfarm') | list | length > 0 }}"
__packages_serving: "{{ __packages_state.running | intersect(__packages_servers.values()) | length > 0 }}"
__packages_job:
  undo: "{{ __packages_tasks }}/undo.yml"
  state: {build: "{{ __packages_state.build }}", versions: "{{ __packages_state.installed }}"}
  units: "{{ __packages_state.running }}"
  unfinished: "{{ __packages_state.unfinished }}"
