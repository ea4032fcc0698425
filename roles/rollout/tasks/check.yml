---
- name: Check that the node answers as it did
  honeyfarm.deploy.node_health:
    units: "{{ __rollout_before.units }}"
    host: "{{ __rollout.check_host }}"
    path: "{{ __rollout.check_path }}"
    before: "{{ __rollout_before.statuses }}"

- name: Verify the honey-patches
  when: __rollout_job.verify
  block:
    - name: Trigger each armed CVE and search its clone
      ansible.builtin.import_role:
        name: honeyfarm.deploy.verify
        tasks_from: trigger

    - name: Check that each diverts and leaks nothing
      ansible.builtin.assert:
        that: faults | length == 0
        fail_msg: "{{ faults[:3] | join('; ') }}"
        quiet: true
      vars:
        faults: "{{ __verify_result.faults | reject('in', __rollout_before.faults) | list }}"
