---
- name: Install certificates and keys
  ansible.builtin.copy:
    content: "{{ item.pem }}"
    dest: "{{ item.path }}"
    force: "{{ not item.keep }}"
    owner: root
    group: root
    mode: "0600"
  loop: "{{ [] if __certificates_in_custody else certificates_pems | selectattr('pem') }}"
  no_log: true
  diff: false
  notify: "{{ certificates_handler }}"

- name: Install certificates, and take their keys into custody
  ansible.builtin.include_role:
    name: honeyfarm.deploy.key_custody
    tasks_from: files
    rolespec_validate: false
  vars:
    __key_custody_pems: "{{ certificates_pems }}"
    __key_custody_handler: "{{ certificates_handler }}"
  when: __certificates_in_custody and certificates_pems | length > 0
