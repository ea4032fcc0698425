---
- name: Configure lighttpd
  ansible.builtin.template:
    src: lighttpd.conf.j2
    dest: /etc/lighttpd/lighttpd.conf
    mode: "0600"
    backup: true
    validate: /usr/sbin/lighttpd -tt -f %s
  diff: "{{ __webserver_diff }}"
  notify: Reload the web server
