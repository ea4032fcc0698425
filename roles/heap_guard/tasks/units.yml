---
- name: Name the allocator
  ansible.builtin.copy:
    content: |
      LD_PRELOAD=/usr/lib/x86_64-linux-gnu/honeyfarm/libhoneyfarm-heap.so
    dest: /etc/honeyfarm/heap-guard.env
    mode: "0644"
  when: __heap_guard_wanted | length > 0

- name: Make the units' folders
  ansible.builtin.file:
    path: /etc/systemd/system/{{ item }}.service.d
    state: directory
    mode: "0755"
  loop: "{{ __heap_guard_wanted }}"

- name: Have the units load it
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      [Unit]
      # An overflow may end a service of one process, and an attacker must not make systemd give up on it.
      StartLimitIntervalSec=0

      [Service]
      EnvironmentFile=-/etc/honeyfarm/heap-guard.env
    dest: /etc/systemd/system/{{ item }}.service.d/{{ __heap_guard_plan.drop_in }}
    mode: "0644"
  loop: "{{ __heap_guard_wanted }}"

- name: Take it out of the others
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: >-
    {{ __heap_guard_unwanted | map('regex_replace', '^(.+)$', '/etc/systemd/system/\1.service.d/' ~ __heap_guard_plan.drop_in) | list
       + ([] if __heap_guard_wanted else ['/etc/honeyfarm/heap-guard.env']) }}

- name: Read the changed units
  ansible.builtin.systemd_service:
    daemon_reload: true

- name: Restart those that run
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: restarted
  loop: "{{ __heap_guard_plan.running }}"
