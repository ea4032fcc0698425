---
- name: Read the operator's public paths
  ansible.builtin.import_tasks: preflight.yml

- name: Build the layer of invented and public files
  honeyfarm.deploy.decoy_layer:
    image: "{{ __decoy_image_dir }}"
    entries: "{{ lookup('ansible.builtin.template', 'invented.yml.j2') | from_yaml + __decoy_image_public.entries | default([]) }}"
  vars:
    # The lookup makes the seed on first use. A dry run must not, and has no use for one.
    __decoy_image_seed: >-
      {{ 'none' if ansible_check_mode and __decoy_image_seed_file is not file
         else lookup('ansible.builtin.password', __decoy_image_seed_file, length=40, chars=['ascii_letters', 'digits']) }}
  register: __decoy_image_layer
