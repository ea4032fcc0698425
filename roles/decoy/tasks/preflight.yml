---
- name: Check the pool's size and limits
  ansible.builtin.assert:
    that: __decoy_problems | trim == ''
    fail_msg: "{{ __decoy_problems | trim }}"
    quiet: true

- name: Check that this host can run decoys
  honeyfarm.deploy.decoy_host_check:

- name: Check what goes into decoys
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: preflight
  vars:
    decoy_image_public_paths: "{{ decoy_public_paths }}"
