---
- name: Look for the key service
  ansible.builtin.stat:
    path: /usr/libexec/honeyfarm/key-service
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __key_custody_program

- name: Install the key service
  ansible.builtin.apt:
    name: honeyfarm-keys
    install_recommends: false
  when: not __key_custody_program.stat.exists and not ansible_check_mode
