---
- name: Install Python's cryptography library
  ansible.builtin.apt:
    name: python3-cryptography
    install_recommends: false
  register: __pki_install
