---
- name: See how the node answers
  honeyfarm.deploy.node_health:
    units: "{{ __rollout_job.units }}"
    host: "{{ __rollout.check_host }}"
    path: "{{ __rollout.check_path }}"
  register: __rollout_health

- name: Keep that
  ansible.builtin.set_fact:
    __rollout_before:
      state: "{{ __rollout_job.state }}"
      units: "{{ __rollout_job.units }}"
      statuses: "{{ __rollout_health.statuses }}"
      # A probe that this site never tripped says nothing about a new build.
      faults: []

- name: See what the armed CVEs do
  when: __rollout_job.verify
  block:
    - name: Trigger them
      ansible.builtin.import_role:
        name: honeyfarm.deploy.verify
        tasks_from: trigger

    - name: Keep the probes that this site does not trip
      ansible.builtin.set_fact:
        __rollout_before: "{{ __rollout_before | combine({'faults': __verify_result.unreached}) }}"

- name: Write the record
  ansible.builtin.copy:
    content: "{{ __rollout_before | to_json }}"
    dest: "{{ __rollout_record }}"
    mode: "0600"
  diff: false
