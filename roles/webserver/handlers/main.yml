---
- name: Read changed units
  ansible.builtin.systemd_service:
    daemon_reload: true

- name: Reload PHP
  ansible.builtin.systemd_service:
    name: "{{ __webserver_php }}"
    state: reloaded
  when: not ansible_check_mode

# Only another MPM needs this, and only a server that ran before the change.
- name: Restart the web server
  ansible.builtin.systemd_service:
    name: "{{ __webserver_unit }}"
    state: restarted
  when: not ansible_check_mode and __webserver_node.running

- name: Reload the web server
  ansible.builtin.systemd_service:
    name: "{{ __webserver_unit }}"
    state: reloaded
  when: not ansible_check_mode
