---
- name: Install certificates and keys
  ansible.builtin.copy:
    content: "{{ item.pem }}"
    dest: "{{ item.path }}"
    force: "{{ not item.keep }}"
    owner: root
    group: root
    mode: "0600"
  loop: "{{ certificates_pems | selectattr('pem') }}"
  no_log: true
  diff: false
  notify: "{{ certificates_handler }}"
