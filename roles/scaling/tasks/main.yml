---
- name: Prepare
  ansible.builtin.import_tasks: prepare.yml

- name: Say what changes
  ansible.builtin.debug:
    msg: {joining: "{{ __scaling_plan.value.joining }}", leaving: "{{ __scaling_plan.value.leaving }}"}

- name: Resize the farm
  when: not ansible_check_mode
  block:
    - name: Drain the nodes that leave, and apply the plan
      ansible.builtin.import_tasks: apply.yml
      vars:
        __scaling_nodes: "{{ __scaling_plan.value.leaving }}"

    # It reaches the balancers last, so they admit only nodes that are up to date.
    - name: Set up the whole farm
      honeyfarm.deploy.run_playbooks:
        playbooks: [honeyfarm.deploy.wait, "{{ scaling_playbook }}"]
        hosts: [all]

    - name: Return the nodes that an earlier run left drained
      honeyfarm.deploy.run_playbooks:
        playbooks: [honeyfarm.deploy.return]
        hosts: "{{ __scaling_marked | intersect(groups.all + __scaling_plan.value.joining) | difference(__scaling_plan.value.leaving) }}"

    - name: Forget the drains
      ansible.builtin.file:
        path: "{{ __scaling_marks }}"
        state: absent
