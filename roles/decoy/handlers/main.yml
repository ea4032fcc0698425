---
# The service modules would start an agent that the role agent has yet to configure.
- name: Have a running agent renew its decoys  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: [systemctl, try-reload-or-restart, honeyfarm-agent]
  register: __decoy_reload
  changed_when: true
  failed_when: __decoy_reload.rc not in [0, 5]  # 5: it is not installed
  listen: Renew decoys
