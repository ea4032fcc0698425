---
- name: Guard the units that are listed
  ansible.builtin.include_tasks: "{{ __heap_guard_plan.tasks }}/units.yml"
  vars:
    __heap_guard_wanted: "{{ __heap_guard_plan.after }}"
    __heap_guard_unwanted: "{{ __heap_guard_plan.before | difference(__heap_guard_plan.after) }}"
