---
- name: Prepare
  ansible.builtin.import_tasks: prepare.yml

- name: Learn the size of a batch
  ansible.builtin.import_role:
    name: honeyfarm.deploy.rollout
    tasks_from: context

- name: Choose the nodes
  ansible.builtin.set_fact:
    __scaling_addresses: "{{ __scaling_plan.value.addresses }}"
    __scaling_chosen: "{{ __scaling_plan.value | honeyfarm.deploy.check_replaceable(groups, __scaling_given) }}"

- name: Check that each can be replaced
  ansible.builtin.assert:
    that: not __scaling_chosen.problem and not __rollout_checked.problem
    fail_msg: "{{ __scaling_chosen.problem or __rollout_checked.problem }}"
    quiet: true

# Nodes that are out of service already go first.
- name: Plan the turns
  ansible.builtin.set_fact:
    __scaling_turns: >-
      {{ [__scaling_marked | intersect(__scaling_chosen.value)] | select | list
         + (__scaling_chosen.value | difference(__scaling_marked)
            | honeyfarm.deploy.check_turns(groups, rollout_batch_size, __rollout_pools)).value }}

- name: Say what changes
  ansible.builtin.debug:
    msg:
      turns: "{{ __scaling_turns }}"
      outdated but kept: "{{ __scaling_plan.value.outdated | difference(__scaling_chosen.value) | sort }}"

- name: Finish the nodes that an earlier run replaced
  ansible.builtin.include_tasks: finish.yml
  vars:
    __scaling_nodes: "{{ __scaling_marked | intersect(groups.all) | difference(__scaling_chosen.value) }}"
  when: not ansible_check_mode

- name: Go through the turns
  ansible.builtin.include_tasks: turn.yml
  loop: "{{ [] if ansible_check_mode else __scaling_turns }}"
  loop_control:
    loop_var: __scaling_nodes
