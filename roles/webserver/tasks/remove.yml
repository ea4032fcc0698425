---
- name: See whose lighttpd configuration this is
  ansible.builtin.find:
    paths: /etc/lighttpd
    patterns: lighttpd.conf
    contains: "# Written by Ansible. Changes made here are lost."
  register: __webserver_ours
  when: __webserver_server == 'lighttpd'

# Ours is for root alone, and Debian's reload could not read it.
- name: Give lighttpd Debian's way of reloading back
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: [/etc/systemd/system/lighttpd.service.d/reload.conf, /usr/local/sbin/lighttpd-reload]
  when: __webserver_server == 'lighttpd' and __webserver_ours.matched == 0
  notify: Read changed units
