---
- name: Run CGI scripts for nginx
  when: __webserver.cgi
  block:
    - name: Let several scripts run at once
      ansible.builtin.copy:
        content: |
          DAEMON_OPTS=-f -c 8
        dest: /etc/default/fcgiwrap
        mode: "0644"

    - name: Start fcgiwrap
      ansible.builtin.systemd_service:
        name: fcgiwrap.socket
        state: started
        enabled: true
      when: __webserver_has_units

- name: Configure nginx
  ansible.builtin.template:
    src: nginx.conf.j2
    dest: /etc/nginx/nginx.conf
    mode: "0600"
    backup: true
    validate: /usr/sbin/nginx -t -c %s
  diff: "{{ __webserver_diff }}"
  notify: Reload the web server
