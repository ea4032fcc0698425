---
# A host needs a turn if it runs something and the list __packages_field of its state is not empty.
- name: Find the nodes that need a turn  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __packages_tasks: "{{ role_path }}/tasks"
    __rollout_hosts: >-
      {{ (states | selectattr('value.running') | selectattr('value.' ~ __packages_field) | list
          + states | selectattr('value.unfinished') | list) | map(attribute='key') | unique | list }}
  vars:
    # The role key_custody runs this one on only some of its play's hosts.
    compared: "{{ ansible_play_hosts | map('extract', hostvars) | selectattr('__packages_state', 'defined') | map(attribute='inventory_hostname') | list }}"
    states: "{{ dict(compared | zip(compared | map('extract', hostvars, '__packages_state'))) | dict2items }}"
  run_once: true

- name: Roll the change out
  ansible.builtin.include_role:
    name: honeyfarm.deploy.rollout
  vars:
    __rollout_job: >-
      {{ __packages_job | combine({
           'change': __packages_tasks ~ '/' ~ __packages_change,
           'drain': 'webservers' in group_names and (__packages_state.unfinished | length > 0 or __packages_serving and __packages_drain),
           'verify': 'webservers' in group_names and __packages_verify}) }}
  when: __rollout_hosts | length > 0
