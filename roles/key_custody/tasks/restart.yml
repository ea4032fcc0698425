---
# Every host goes through the same list, which keeps the turns in order.
- name: Take turns
  ansible.builtin.include_tasks: turn.yml
  loop: "{{ ansible_play_batch }}"
  loop_control:
    loop_var: __key_custody_turn
