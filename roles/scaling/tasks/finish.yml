---
# Where a replaced node keeps its address, no other node needs to change.
- name: Set up {{ __scaling_nodes | join(', ') or 'no node' }}
  honeyfarm.deploy.run_playbooks:
    playbooks: [honeyfarm.deploy.wait, "{{ scaling_playbook }}"]
    hosts: "{{ ['all'] if __scaling_nodes and not __scaling_plan.value.keeps_addresses else __scaling_nodes }}"

- name: Return them
  honeyfarm.deploy.run_playbooks:
    playbooks: [honeyfarm.deploy.return]
    hosts: "{{ __scaling_nodes }}"

- name: Note that they serve
  ansible.builtin.file:
    path: "{{ __scaling_marks }}/{{ item }}"
    state: absent
  loop: "{{ __scaling_nodes }}"
