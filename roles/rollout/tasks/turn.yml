---
- name: Change {{ __rollout_turn | join(', ') }}
  ansible.builtin.include_tasks: node.yml
  when: inventory_hostname in __rollout_turn

- name: Stop the rollout if a node failed  # noqa: run-once[task]
  ansible.builtin.assert:
    that: failed | length == 0
    fail_msg: "{{ failed | join(' ') }} No further node was changed."
    quiet: true
  vars:
    lost: "{{ __rollout_turn | reject('in', ansible_play_hosts) | list }}"
    failed: >-
      {{ __rollout_turn | map('extract', hostvars) | map(attribute='__rollout_failure', default='') | select | list
         + lost | map('regex_replace', '$', ' failed as shown above, and may be out of service. Run this again to finish it.') | list }}
  run_once: true
  any_errors_fatal: true
