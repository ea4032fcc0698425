---
- name: Keep the journal off the disk until the next boot
  ansible.builtin.command: journalctl --relinquish-var
  changed_when: false

- name: Find keys, caches and histories
  ansible.builtin.find:
    paths: "{{ item.paths }}"
    patterns: "{{ item.patterns }}"
    excludes: "{{ item.excludes | default(omit) }}"
    file_type: any
    hidden: true
  loop: "{{ __image_scrub_targets }}"
  loop_control:
    label: "{{ item.paths | join(' ') }}"
  register: __image_scrub_found

- name: Find logs
  ansible.builtin.find:
    paths: /var/log
    recurse: true
    size: 1
  register: __image_scrub_logs

# The files stay, since their owners and modes are the packages' choice.
- name: Empty the logs and the machine id
  ansible.builtin.command:
    argv: "{{ ['truncate', '--no-create', '--size=0', '/etc/machine-id'] + __image_scrub_logs.files | map(attribute='path') }}"
  changed_when: __image_scrub_logs.matched > 0

# The file module would take a round trip for each of a hundred paths.
- name: Remove the keys, caches and histories
  vars:
    __image_scrub_paths: "{{ __image_scrub_found.results | map(attribute='files') | flatten | map(attribute='path') }}"
  ansible.builtin.command:
    argv: "{{ ['rm', '--recursive', '--force', '--'] + __image_scrub_paths }}"
  changed_when: true
  when: __image_scrub_paths | length > 0
