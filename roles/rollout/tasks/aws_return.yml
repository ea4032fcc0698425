---
# The module elb_target neither registers nor waits for a target that its group still knows.
- name: Join the target groups
  delegate_to: localhost
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    states: >-
      {{ __rollout_targets.target_groups | map(attribute='targets_health_description') | flatten
         | selectattr('target.id', 'eq', honeyfarm_address) | map(attribute='target_health.state') | list }}
  block:
    - name: Wait until an earlier drain has ended
      community.aws.elb_target_group_info: &__rollout_ask_health
        region: "{{ honeyfarm_region }}"
        names: "{{ honeyfarm_target_groups }}"
        collect_targets_health: true
      register: __rollout_targets
      until: "'draining' not in states"
      retries: 120

    - name: Register the balancer
      community.aws.elb_target:
        region: "{{ honeyfarm_region }}"
        target_group_name: "{{ item }}"
        target_id: "{{ honeyfarm_address }}"
        target_port: "{{ item.split('-') | last }}"
        state: present
      loop: "{{ honeyfarm_target_groups }}"

    - name: Wait until the balancer is healthy
      community.aws.elb_target_group_info: *__rollout_ask_health
      register: __rollout_targets
      until: states == ['healthy'] * honeyfarm_target_groups | length
      retries: 120
      when: not ansible_check_mode
