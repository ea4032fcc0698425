---
- name: Record how the node is
  ansible.builtin.include_tasks: before.yml
  when: not __rollout_job.unfinished

- name: Recall how the node was before the run that was cut short
  ansible.builtin.set_fact:
    __rollout_before: "{{ __rollout_job.unfinished }}"
  when: __rollout_job.unfinished | length > 0

- name: Drain the node
  ansible.builtin.include_tasks: drain.yml
  when: __rollout_job.drain

- name: Change the node, or else put it back as it was
  block:
    - name: Make the change
      ansible.builtin.include_tasks: "{{ __rollout_job.change }}"

    - name: Check the node
      ansible.builtin.include_tasks: check.yml

  rescue:
    - name: Note why
      ansible.builtin.set_fact:
        __rollout_failure: "{{ inventory_hostname }} was rolled back: {{ ansible_failed_result.msg | default('see above') }}."

    - name: Undo the change
      ansible.builtin.include_tasks: "{{ __rollout_job.undo }}"

    - name: Start what the change left stopped
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: started
      loop: "{{ __rollout_before.units }}"

    - name: Check that the node serves again
      honeyfarm.deploy.node_health:
        units: "{{ __rollout_before.units }}"
        host: "{{ __rollout.check_host }}"
        path: "{{ __rollout.check_path }}"
        before: "{{ __rollout_before.statuses }}"

- name: Return the node
  ansible.builtin.include_tasks: return.yml
  when: __rollout_job.drain

- name: Close the record
  ansible.builtin.file:
    path: "{{ __rollout_record }}"
    state: absent
