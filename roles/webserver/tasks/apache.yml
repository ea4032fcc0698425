---
# One a2enmod call does in a second what the apache2_module module does in one task per name.
- name: Enable Apache's modules
  ansible.builtin.command:
    argv: "{{ ['a2enmod'] + missing }}"
  vars:
    missing: "{{ (__webserver_apache_modules + __webserver.apache_modules) | reject('in', __webserver_node.apache_enabled) | list }}"
  when: missing | length > 0
  changed_when: true
  notify: Reload the web server

- name: Configure Apache
  ansible.builtin.template:
    src: apache2.conf.j2
    dest: /etc/apache2/apache2.conf
    mode: "0600"
    backup: true
    validate: /usr/sbin/apache2ctl -t -f %s
  diff: "{{ __webserver_diff }}"
  notify: Reload the web server

# The configuration suits either MPM. Switching comes last, so that a rejected file leaves the old MPM in place.
- name: Switch the MPM and its CGI module
  ansible.builtin.command:
    argv: "{{ item }}"
  vars:
    wanted: "{{ __webserver_apache_by_mpm[__webserver.mpm] }}"
    others: "{{ __webserver_node.apache_enabled | select('match', 'mpm_|cgid?$') | reject('in', wanted) | list }}"
  loop:
    - "{{ ['a2dismod'] + others }}"
    - "{{ ['a2enmod'] + wanted | reject('in', __webserver_node.apache_enabled) | list }}"
  when: item | length > 1
  changed_when: true
  notify: Restart the web server
