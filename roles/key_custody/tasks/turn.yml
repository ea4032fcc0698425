---
- name: Restart {{ __key_custody_turn }}
  when: inventory_hostname == __key_custody_turn
  any_errors_fatal: true
  block:
    - name: Drain the node
      ansible.builtin.include_role:
        name: honeyfarm.deploy.rollout
        tasks_from: drain

    - name: Install the handles and restart the server
      honeyfarm.deploy.key_files:
        files: "{{ __key_custody_plan.value.files }}"
        servers: restart

  always:
    - name: Return the node
      ansible.builtin.include_role:
        name: honeyfarm.deploy.rollout
        tasks_from: return
