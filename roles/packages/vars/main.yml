---
__packages_repository: /var/lib/honeyfarm-packages
__packages_source: /etc/apt/sources.list.d/honeyfarm.list
__packages_index_file: "{{ packages_build_dir }}/packages/Packages"
__packages_index: "{{ lookup('ansible.builtin.file', __packages_index_file) }}"
__packages_stamp: "{{ __packages_index | hash('sha256') }}"
__packages_versions: >-
  {{ dict(__packages_index | regex_findall('^Package: (.+)\n(?:.+\n)*?Version: (.+)$', multiline=true)) }}
__packages_servers: {nginx: nginx, apache: apache2, lighttpd: lighttpd}
__packages_server: >-
  {{ ([webserver_name] if webserver_name is defined else group_names)
     | select('in', __packages_servers) | map('extract', __packages_servers) }}
