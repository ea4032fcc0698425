---
- name: Leave the target groups
  delegate_to: localhost
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Ask which balancers are healthy
      community.aws.elb_target_group_info:
        region: "{{ honeyfarm_region }}"
        names: "{{ honeyfarm_target_groups }}"
        collect_targets_health: true
      register: __rollout_targets

    - name: Check that another one is
      ansible.builtin.assert:
        that: >-
          item.targets_health_description | selectattr('target_health.state', 'eq', 'healthy')
          | map(attribute='target.id') | list != [honeyfarm_address]
        fail_msg: No other balancer is healthy in {{ item.target_group_name }}, so this one stays. Repair the others first.
        quiet: true
      loop: "{{ __rollout_targets.target_groups }}"
      loop_control:
        label: "{{ item.target_group_name }}"

    # The first pass starts every group's delay, and the second waits for their ends.
    - name: Deregister the balancer
      community.aws.elb_target:
        region: "{{ honeyfarm_region }}"
        target_group_name: "{{ item.1 }}"
        target_id: "{{ honeyfarm_address }}"
        target_port: "{{ item.1.split('-') | last }}"
        state: absent
        target_status: "{{ item.0 or omit }}"
        target_status_timeout: 600
      loop: "{{ ['', 'unused'] | product(honeyfarm_target_groups) }}"
