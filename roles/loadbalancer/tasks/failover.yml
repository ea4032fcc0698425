---
- name: Find the interface that has this balancer's address
  ansible.builtin.command:
    argv: [ip, -json, address, show, to, "{{ __loadbalancer_checked.value.shared.addresses[inventory_hostname] }}"]
  register: __loadbalancer_links
  check_mode: false
  changed_when: false

- name: Make the folders for keepalived's settings
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: [/etc/keepalived, /etc/systemd/system/keepalived.service.d]

- name: Prepare a standby for a handover
  ansible.builtin.template:
    src: keepalived-unit.conf.j2
    dest: /etc/systemd/system/keepalived.service.d/honeyfarm.conf
    mode: "0644"
  notify: Restart keepalived

- name: Configure keepalived
  ansible.builtin.template:
    src: keepalived.conf.j2
    dest: /etc/keepalived/keepalived.conf
    mode: "0644"
    backup: true
    validate: /usr/sbin/keepalived --config-test --use-file %s
  notify: Reload keepalived

- name: Start keepalived
  ansible.builtin.systemd_service:
    name: keepalived
    state: started
    enabled: true
    daemon_reload: true
  register: __loadbalancer_keepalived
  when: __loadbalancer_missing | length == 0 or not ansible_check_mode
