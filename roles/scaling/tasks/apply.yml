---
- name: Note the nodes that go out of service
  ansible.builtin.file:
    path: "{{ __scaling_marks }}/{{ item }}"
    state: touch
    mode: "0600"
  loop: "{{ __scaling_nodes }}"

- name: Drain them
  honeyfarm.deploy.run_playbooks:
    playbooks: [honeyfarm.deploy.drain]
    hosts: "{{ __scaling_nodes }}"

- name: Apply the plan
  ansible.builtin.command:
    argv: "{{ __scaling_command + ['apply', '-input=false', '-no-color', __scaling_plan_file] }}"
  register: __scaling_applied
  changed_when: "'0 added, 0 changed, 0 destroyed' not in __scaling_applied.stdout"
