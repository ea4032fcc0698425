---
- name: Look for the decoys' Debian system
  ansible.builtin.stat:
    path: "{{ __decoy_image_target }}"
  register: __decoy_image_base

# It holds a vulnerable bash, which the node's own users must not reach.
- name: Keep the decoy image to root
  ansible.builtin.file:
    path: "{{ __decoy_image_dir }}"
    state: directory
    owner: root
    group: root
    mode: "0700"

- name: Make the decoys' Debian system
  when: not __decoy_image_base.stat.exists
  block:
    - name: Install mmdebstrap
      ansible.builtin.apt:
        name: mmdebstrap
        install_recommends: false
        update_cache: true
      when: not ansible_check_mode

    - name: Run mmdebstrap
      ansible.builtin.script:
        cmd: make-base.sh {{ ([__decoy_image_target] + decoy_image_mirrors) | map('quote') | join(' ') }}
        creates: "{{ __decoy_image_target }}"

- name: Install the decoy-only programs
  ansible.builtin.copy:
    src: "{{ decoy_image_programs_dir }}/{{ item | basename }}"
    dest: "{{ __decoy_image_target }}{{ item }}"
    owner: root
    group: root
    mode: "0755"
  loop: [/usr/bin/bash, /usr/sbin/init]
  when: __decoy_image_base.stat.exists or not ansible_check_mode
