---
- name: Learn which server this is
  ansible.builtin.import_role:
    name: honeyfarm.deploy.webserver
    tasks_from: context

- name: Resolve the secrets on the node
  honeyfarm.deploy.redaction_secrets:
    server: "{{ __webserver_server }}"
    secrets: "{{ __redaction_items.value }}"
    allow_missing: "{{ __redaction_install_pending | default(false) }}"
  check_mode: "{{ ansible_check_mode or __redaction_trial }}"
  changed_when: __redaction_result.changed and not __redaction_trial
  register: __redaction_result
  no_log: true
  notify: Reload the web server

- name: Check that every secret can be redacted
  ansible.builtin.assert:
    that: not __redaction_result.problem
    fail_msg: "{{ __redaction_result.problem }}"
    quiet: true
