---
__key_custody_given:
  mode: "{{ key_custody_mode }}"
  ssh: "{{ key_custody_ssh }}"
  users: "{{ key_custody_users }}"
  port: "{{ key_custody_port }}"
  haproxy_mode: "{{ haproxy_mode | default('') }}"
  state_dir: "{{ honeyfarm_state_dir | default('') }}"
  key_host: true
  has_certificates: false
__key_custody_overrides: {}
__key_custody_checked: >-
  {{ __key_custody_given | combine(__key_custody_overrides) | honeyfarm.deploy.check_custody(inventory_hostname, groups, hostvars) }}
__key_custody_wanted: "{{ __key_custody.mode != 'off' or __key_custody.ssh or __key_custody.listen != '' }}"
__key_custody_hosts: "{{ groups['key_hosts'] | default([]) }}"

# For files.yml. The plan covers every file in custody, so that a store may drop the keys of all others.
__key_custody_pems: []
__key_custody_servers: leave
__key_custody_unknown: >-
  {{ (__key_custody_written.files | default(__key_custody_node.files) | list
      + __key_custody_pems | selectattr('keep') | map(attribute='path') | list)
     | difference(__key_custody_pems | selectattr('pem') | rejectattr('keep') | map(attribute='path')) | sort }}
__key_custody_spare: >-
  {{ ((webserver_certificates | default([]) + haproxy_certificates | default([]))
      | honeyfarm.deploy.check_certificates('', acme_certificates | default([]), honeyfarm_state_dir | default(''))).value or [] }}
__key_custody_plan: >-
  {{ __key_custody_pems | honeyfarm.deploy.check_custody_plan(
       __key_custody_found.texts | default({}),
       __key_custody_fetched.results | map(attribute='stored', default={}) | list,
       __key_custody_spare if __key_custody_found.ids | default([]) else [],
       __key_custody.mode) }}
