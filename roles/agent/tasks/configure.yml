---
- name: Configure the agent
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.template', 'agent.yml.j2') }}"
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
  when: not (ansible_check_mode and (__agent_install is changed or 'msg' in __agent_install))
