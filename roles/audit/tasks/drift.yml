---
- name: Load what the inventory asks for
  ansible.builtin.import_role:
    name: honeyfarm.deploy.honeypatch
    tasks_from: inspect

- name: Compare the node with the build
  ansible.builtin.import_role:
    name: honeyfarm.deploy.packages
    tasks_from: compare

- name: Read the node's settings
  honeyfarm.deploy.node_drift:
    server: "{{ __webserver_server }}"
    policy: "{{ __honeypatch_policy.value or {} }}"
  register: __audit_node

- name: Compare the server's configuration
  ansible.builtin.template:
    src: "{{ role_path }}/../webserver/templates/{{ __webserver_unit }}.conf.j2"
    dest: /etc/{{ __webserver_unit }}/{{ __webserver_unit }}.conf
    mode: "0600"
  vars:
    __webserver: "{{ __webserver_checked.value }}"
  register: __audit_configuration
  check_mode: true
  diff: false
  when: webserver_sites | length > 0

- name: Keep the findings
  ansible.builtin.set_fact:
    __audit_drift: >-
      {{ ([__honeypatch_policy.problem] | select | list or __audit_node.findings)
         + __packages_state.outdated | map('regex_replace', '$', ' is not from the current build. Run upgrade.yml.') | list
         + (['A rollout was cut short here. Run it again.'] if __packages_state.unfinished else [])
         + (["The server's configuration differs from the inventory's. See how with site.yml --check --diff."]
            if __audit_configuration is changed else []) }}
