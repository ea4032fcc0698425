---
- name: Install the agent and CRIU
  ansible.builtin.apt:
    name: [honeyfarm, criu]
    install_recommends: false
    policy_rc_d: 101
  register: __agent_install
  # In check mode, the repository that holds our package may not be there yet.
  failed_when: __agent_install is failed and not (ansible_check_mode and 'No package matching' in __agent_install.msg)
