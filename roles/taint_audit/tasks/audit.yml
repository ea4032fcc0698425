---
- name: Start with no results
  ansible.builtin.set_fact:
    __taint_audit_results: []

- name: Audit one server
  ansible.builtin.include_tasks: server.yml
  vars:
    __taint_audit_server: "{{ taint_audit_servers[__taint_audit_number] }}"
    __taint_audit_package: "{{ __taint_audit_package_of[__taint_audit_server.name] }}"
    __taint_audit_scripts: "{{ __taint_audit_work.path }}/roles/taint_audit/files"
    __taint_audit_own: "{{ __taint_audit_work.path }}/own-{{ __taint_audit_number }}"
    __taint_audit_parts: "{{ __taint_audit_work.path }}/parts-{{ __taint_audit_number }}"
  # By number, since an entry's configuration may hold secrets.
  loop: "{{ range(taint_audit_servers | length) | list }}"
  loop_control:
    loop_var: __taint_audit_number
