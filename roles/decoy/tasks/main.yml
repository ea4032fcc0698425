---
- name: Install LXC
  ansible.builtin.import_tasks: packages.yml

- name: Make the decoys' root file system
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
  vars:
    decoy_image_public_paths: "{{ decoy_public_paths }}"

- name: Replace the idle decoys if their files changed
  ansible.builtin.debug:
    msg: The decoys' files {{ 'changed' if __decoy_image_layer is changed else 'are as they were' }}.
  changed_when: __decoy_image_layer is changed
  notify: Renew decoys

- name: Make the agent's configuration folder
  ansible.builtin.file:
    path: /etc/honeyfarm/conf.d
    state: directory
    mode: "0755"

- name: Configure the pool
  ansible.builtin.import_tasks: configure.yml
