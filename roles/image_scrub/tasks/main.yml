---
- name: Remove what belongs to this one machine
  ansible.builtin.import_tasks: scrub.yml

- name: Look for a compiler, key or identity that is left
  ansible.builtin.script: find-leftovers.sh /
  register: __image_scrub_leftovers
  changed_when: false
  when: not ansible_check_mode

- name: Refuse an image that holds one
  ansible.builtin.assert:
    that: __image_scrub_leftovers.stdout_lines | length == 0
    fail_msg: >-
      An image is copied to every node, and must not hold these. Move what makes them out of the role's install.yml:
      {{ __image_scrub_leftovers.stdout_lines | join('; ') }}
    quiet: true
  when: not ansible_check_mode
