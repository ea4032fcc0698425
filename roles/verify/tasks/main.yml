---
- name: Trigger and search
  ansible.builtin.import_tasks: trigger.yml

- name: Report
  ansible.builtin.debug:
    msg: "{{ __verify_result.report or 'Nothing is armed on this node.' }}"
  failed_when: __verify_result.faults | length > 0
  when: __verify_result is not skipped
