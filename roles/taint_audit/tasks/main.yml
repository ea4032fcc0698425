---
- name: Check the host and the settings
  ansible.builtin.import_tasks: preflight.yml

# An audit changes no farm, so there is nothing to predict.
- name: Audit
  when: not ansible_check_mode
  block:
    - name: Prepare the host
      ansible.builtin.import_tasks: prepare.yml

    - name: Build and try each server
      ansible.builtin.import_tasks: audit.yml

    - name: Report
      ansible.builtin.import_tasks: report.yml

  always:
    - name: Remove the copies of the sources
      ansible.builtin.file:
        path: "{{ __taint_audit_work.path }}"
        state: absent
      when: __taint_audit_work.path is defined
