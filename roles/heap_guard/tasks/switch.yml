---
- name: Load the rollout's settings
  ansible.builtin.import_role:
    name: honeyfarm.deploy.rollout
    tasks_from: context

- name: See which of the units run
  ansible.builtin.systemd_service:
    name: "{{ item }}"
  loop: "{{ __heap_guard_changing }}"
  register: __heap_guard_states

# The rollout runs the two files in its own role.
- name: Keep what the change needs
  ansible.builtin.set_fact:
    __heap_guard_plan:
      drop_in: "{{ __heap_guard_drop_in }}"
      tasks: "{{ role_path }}/tasks"
      before: "{{ __heap_guard_before }}"
      after: "{{ __heap_guard.units }}"
      running: "{{ running }}"
      in_turns: "{{ running | intersect([__webserver_unit]) | length > 0 and not ansible_check_mode }}"
  vars:
    running: "{{ __heap_guard_states.results | selectattr('status.ActiveState', 'eq', 'active') | map(attribute='item') | list }}"

- name: Change a node whose web server need not restart
  ansible.builtin.include_tasks: change.yml
  when: not __heap_guard_plan.in_turns

- name: Change the nodes that serve, in turns
  ansible.builtin.include_role:
    name: honeyfarm.deploy.rollout
  vars:
    __rollout_hosts: >-
      {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars)
         | map(attribute='__heap_guard_plan.in_turns', default=false))) | dict2items | selectattr('value') | map(attribute='key') | list }}
    __rollout_job:
      change: "{{ __heap_guard_plan.tasks }}/change.yml"
      undo: "{{ __heap_guard_plan.tasks }}/undo.yml"
      state: {}
      units: "{{ __heap_guard_plan.running }}"
      drain: true
      verify: false
      unfinished: {}
  when: __heap_guard_plan.in_turns
