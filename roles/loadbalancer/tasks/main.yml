---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

- name: Install the balancer
  ansible.builtin.import_tasks: install.yml

- name: Install certificates and keys
  ansible.builtin.import_tasks: certificates.yml

- name: Configure HAProxy
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: /etc/haproxy/haproxy.cfg
    mode: "0644"
    backup: true
    validate: /usr/sbin/haproxy -c -f %s
  notify: Reload HAProxy

- name: Start HAProxy
  ansible.builtin.systemd_service:
    name: haproxy
    state: started
    enabled: true
  when: __loadbalancer_missing | length == 0 or not ansible_check_mode

- name: Share the virtual address
  ansible.builtin.include_tasks: failover.yml
  when: haproxy_virtual_address | trim != ''
