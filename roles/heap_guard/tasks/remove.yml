---
- name: Turn the heap guard off
  ansible.builtin.include_tasks: main.yml
  vars:
    __heap_guard_removing: true
