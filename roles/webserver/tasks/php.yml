---
- name: Create the user that runs PHP
  ansible.builtin.user:
    name: "{{ __webserver.php_user }}"
    system: true
    create_home: false
    home: /nonexistent
    shell: /usr/sbin/nologin
  # A user that the operator made keeps its home and shell.
  when: __webserver.php_user not in __webserver_node.users

# This takes the place of Debian's pool, which runs as www-data.
- name: Configure the PHP pool
  ansible.builtin.template:
    src: php-pool.conf.j2
    dest: /etc/php/8.4/fpm/pool.d/www.conf
    mode: "0644"
    backup: true
    validate: /usr/sbin/php-fpm8.4 --test --force-stderr --fpm-config %s
  notify: Reload PHP

- name: Start PHP
  ansible.builtin.systemd_service:
    name: "{{ __webserver_php }}"
    state: started
    enabled: true
  when: __webserver_has_units
