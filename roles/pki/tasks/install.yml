---
- name: Look for Python's cryptography library
  ansible.builtin.stat:
    path: /usr/lib/python3/dist-packages/cryptography
  register: __pki_library

- name: Install Python's cryptography library
  ansible.builtin.apt:
    name: python3-cryptography
    update_cache: true
    install_recommends: false
  when: not __pki_library.stat.exists and not ansible_check_mode
