---
# The caller sets __rollout_hosts, and for each of them __rollout_job:
#   change, undo  files of tasks. The undo finds `state` in __rollout_before.
#   state         what the undo needs
#   units         what must run afterwards
#   drain         whether the change restarts the web server
#   verify        whether to run the role verify as well
#   unfinished    the content of __rollout_record, if any
- name: Plan the turns  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __rollout_turns: "{{ (__rollout_hosts | honeyfarm.deploy.check_turns(groups, rollout_batch_size, __rollout_pools)).value }}"
  run_once: true

# Every host includes every turn, which keeps the turns in order.
- name: Go through the turns
  ansible.builtin.include_tasks: turn.yml
  loop: "{{ __rollout_turns }}"
  loop_control:
    loop_var: __rollout_turn
