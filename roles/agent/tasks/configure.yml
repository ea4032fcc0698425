---
- name: Configure the agent
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      {{ __agent_checked.value | to_nice_yaml(indent=2) }}
    dest: /etc/honeyfarm/conf.d/agent.yml
    mode: "0644"
    validate: /usr/bin/honeyfarm check-config %s
  notify: Reload honeyfarm-agent

- name: Start the agent
  ansible.builtin.systemd_service:
    name: honeyfarm-agent
    enabled: true
    state: started
  # In check mode, a unit that has yet to be installed cannot be looked at.
  when: __agent_program.stat.exists or not ansible_check_mode
