---
- name: Reload HAProxy
  ansible.builtin.systemd_service:
    name: haproxy
    state: reloaded
  when: not ansible_check_mode

# Only another address needs this. A keepalived that this run started has it already.
- name: Restart keepalived
  ansible.builtin.systemd_service:
    name: keepalived
    state: restarted
  when: not ansible_check_mode and __loadbalancer_keepalived is not changed

- name: Reload keepalived
  ansible.builtin.systemd_service:
    name: keepalived
    state: reloaded
  when: not ansible_check_mode and __loadbalancer_keepalived is not changed
