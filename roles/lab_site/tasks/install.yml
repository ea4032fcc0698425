---
# One look at the node saves a round trip for each file that is already right.
- name: Find the site's files
  ansible.builtin.find:
    paths: "{{ __lab_site_files | map('dirname') | unique }}"
    patterns: "{{ __lab_site_files | map('basename') }}"
    get_checksum: true
    checksum_algorithm: sha256
  register: __lab_site_found

- name: Copy those that differ
  ansible.builtin.copy:
    src: root{{ item }}
    dest: "{{ item | dirname }}/"
    mode: "{{ mode }}"
    directory_mode: "0755"
  loop: "{{ __lab_site_files }}"
  vars:
    mode: "{{ '0755' if '/cgi-bin/' in item else '0644' }}"
    checksum: "{{ lookup('ansible.builtin.file', 'root' ~ item, rstrip=false) | hash('sha256') }}"
  when: >-
    __lab_site_found.files | selectattr('path', '==', item) | selectattr('checksum', '==', checksum)
    | selectattr('mode', '==', mode) | list | length == 0

- name: Create the WebDAV folder
  ansible.builtin.file:
    path: /var/www/dav
    state: directory
    owner: www-data
    group: www-data
    mode: "0755"
