---
- name: Register the balancer, and wait until it is healthy
  community.aws.elb_target:
    region: "{{ honeyfarm_region }}"
    target_group_name: "{{ item }}"
    target_id: "{{ honeyfarm_address }}"
    target_port: "{{ item.split('-') | last }}"
    state: present
    target_status: healthy
    target_status_timeout: 600
  loop: "{{ honeyfarm_target_groups }}"
  delegate_to: localhost
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
