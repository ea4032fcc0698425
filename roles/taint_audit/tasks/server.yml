---
- name: Send your patches
  ansible.builtin.copy:
    src: "{{ item | expanduser | realpath }}"
    dest: "{{ __taint_audit_own }}/patches/{{ '%03d' | format(__taint_audit_place) }}/"
    mode: "0644"
  loop: "{{ __taint_audit_server.patches | default([]) }}"
  loop_control:
    index_var: __taint_audit_place

- name: Send your modules
  ansible.builtin.copy:
    src: "{{ item | expanduser | realpath }}"
    dest: "{{ __taint_audit_own }}/modules/"
    mode: preserve
  loop: "{{ __taint_audit_server.modules | default([]) }}"

- name: Build what the cache lacks, which takes a minute or two, for {{ __taint_audit_server.name }}
  ansible.builtin.command:
    argv:
      - nice
      - "{{ __taint_audit_scripts }}/build.sh"
      - "{{ __taint_audit_package }}"
      - "{{ __taint_audit_server.pointers | default('annotated') }}"
      - "{{ __taint_audit_own }}"
      - "{{ __taint_audit_parts }}"
    stdin: "{{ __taint_audit_server.annotations | default('') }}"
  register: __taint_audit_built
  changed_when: __taint_audit_built.stdout != ''

- name: Serve, attack and examine the clones of {{ __taint_audit_server.name }}
  vars:
    __taint_audit_order:
      package: "{{ __taint_audit_package }}"
      parts: "{{ __taint_audit_parts }}"
      requests: "{{ taint_audit_requests | int }}"
      without: "{{ __taint_audit_server.without | default([]) }}"
      configuration: "{{ __taint_audit_server.configuration | default('') }}"
      secrets: "{{ taint_audit_secrets | map('string') }}"
      environment: "{{ dict(taint_audit_environment.keys() | zip(taint_audit_environment.values() | map('string'))) }}"
  ansible.builtin.command:
    argv: [python3, -B, "{{ __taint_audit_scripts }}/runner/run.py"]
    stdin: "{{ __taint_audit_order | to_json }}"
  register: __taint_audit_run
  changed_when: false
  failed_when: false
  no_log: true

- name: Check that the trials ran to their end
  ansible.builtin.assert:
    that: __taint_audit_run.rc == 0
    fail_msg: "{{ __taint_audit_run.stderr_lines }}"
    quiet: true

- name: Keep the result
  ansible.builtin.set_fact:
    __taint_audit_results: "{{ __taint_audit_results + [{'server': __taint_audit_server.name} | combine(__taint_audit_run.stdout | from_json)] }}"
