---
- name: Guard the units that were guarded before
  ansible.builtin.include_tasks: "{{ __heap_guard_plan.tasks }}/units.yml"
  vars:
    __heap_guard_wanted: "{{ __heap_guard_plan.before }}"
    __heap_guard_unwanted: "{{ __heap_guard_plan.after | difference(__heap_guard_plan.before) }}"
