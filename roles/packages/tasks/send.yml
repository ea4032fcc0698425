---
- name: Create the build's folder
  ansible.builtin.file:
    path: "{{ __packages_folder }}"
    state: directory
    owner: root
    group: root
    mode: "0755"

- name: Unpack the build
  ansible.builtin.unarchive:
    src: "{{ packages_build_dir }}/packages.tar"
    dest: "{{ __packages_folder }}"

- name: Meet a new node's dependencies
  when: __packages_state.build == ''
  block:
    - name: Read Debian's repositories
      ansible.builtin.apt:
        update_cache: true
      changed_when: false

    - name: Check the build against what Debian has now
      ansible.builtin.include_tasks: preflight.yml
