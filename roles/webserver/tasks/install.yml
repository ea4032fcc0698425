---
- name: Install the server's packages
  ansible.builtin.apt:
    name: "{{ __webserver_missing }}"
    update_cache: true
    install_recommends: false
    policy_rc_d: 101
  register: __webserver_install
  when: __webserver_missing | length > 0 and not ansible_check_mode

# A fresh host has no package lists, and a check must not fetch them.
- name: Report the packages that would be installed
  ansible.builtin.debug:
    msg: "{{ __webserver_missing }}"
  changed_when: true
  when: __webserver_missing | length > 0 and ansible_check_mode

- name: Let lighttpd reload as root without dropping a connection
  when: __webserver_server == 'lighttpd'
  block:
    - name: Install the reload program
      ansible.builtin.copy:
        src: lighttpd_reload.py
        dest: /usr/local/sbin/lighttpd-reload
        mode: "0755"

    - name: Use it in the unit
      ansible.builtin.copy:
        src: reload.conf
        dest: /etc/systemd/system/lighttpd.service.d/
        mode: "0644"
        directory_mode: "0755"
      notify: Read changed units
