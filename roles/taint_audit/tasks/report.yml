---
- name: Write the report to {{ taint_audit_report }}
  ansible.builtin.copy:
    content: "{{ {'version': 1, 'audits': __taint_audit_results} | to_nice_json }}\n"
    dest: "{{ taint_audit_report | expanduser | realpath }}"
    mode: "0644"
  delegate_to: localhost
  become: false

- name: Give each server's verdict
  vars:
    __taint_audit_result: "{{ __taint_audit_results[item] }}"
  ansible.builtin.assert:
    that: __taint_audit_result.problems | length == 0
    fail_msg: "{{ __taint_audit_result.problems[:20] }}"
    success_msg: >-
      0 foreign bytes in {{ __taint_audit_result.redacted.clones | length }} clones of {{ __taint_audit_result.server }}.
      With redaction off: {{ __taint_audit_result.unredacted.clones[0].foreign_bytes }}, and every planted secret.
  loop: "{{ range(__taint_audit_results | length) | list }}"
  loop_control:
    label: "{{ __taint_audit_result.server }}"
