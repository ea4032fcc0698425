---
- name: Look for a farm's settings on the host
  ansible.builtin.stat:
    path: /etc/honeyfarm
  register: __taint_audit_settings

- name: Refuse a host that serves
  ansible.builtin.assert:
    that:
      - not __taint_audit_settings.stat.exists
      - group_names | intersect(['webservers', 'loadbalancers', 'decoy_hosts', 'monitors']) | length == 0
    fail_msg: >-
      {{ inventory_hostname }} is part of a farm. The audit installs compilers and runs servers whose redaction is off:
      put a scratch Debian 13 host in the group builders.
    quiet: true

- name: Check the amounts
  ansible.builtin.assert:
    that:
      - taint_audit_servers | length > 0
      - 1 <= taint_audit_requests | int <= 10000
    fail_msg: taint_audit_servers must name a server, and taint_audit_requests must be from 1 to 10000.
    quiet: true

- name: Check the secrets
  ansible.builtin.assert:
    that: (taint_audit_secrets + taint_audit_environment.values() | list) | map('string') | reject('match', '(?s).{8}') | list == []
    fail_msg: >-
      A value in taint_audit_secrets or taint_audit_environment has fewer than 8 characters, and would match by chance.
      Audit with a longer one.
    quiet: true

- name: Check that the patches and modules exist
  vars:
    __taint_audit_missing: >-
      {{ taint_audit_servers | map(attribute='patches', default=[]) | flatten | map('expanduser') | reject('file') | list
         + taint_audit_servers | map(attribute='modules', default=[]) | flatten | map('expanduser') | reject('directory') | list }}
  ansible.builtin.assert:
    that: __taint_audit_missing | length == 0
    fail_msg: "Not found on the controller: {{ __taint_audit_missing | join(', ') }}. A patch is a file, and a module a folder."
    quiet: true
