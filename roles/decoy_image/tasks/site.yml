---
- name: Read the operator's public paths
  ansible.builtin.include_tasks: preflight.yml
  when: __decoy_image_secrets is not defined

- name: Build the layer of invented and public files
  honeyfarm.deploy.decoy_layer:
    image: "{{ __decoy_image_dir }}"
    entries: "{{ invented + (persona if __decoy_image_personas else []) + __decoy_image_own_entries }}"
  vars:
    invented: "{{ lookup('ansible.builtin.template', 'invented.yml.j2') | from_yaml }}"
    persona: "{{ lookup('ansible.builtin.template', 'persona.yml.j2') | from_yaml }}"
  register: __decoy_image_layer

- name: Give the agent the key of the honeytokens
  ansible.builtin.copy:
    content: |
      # Written by Ansible. Changes made here are lost.
      decoy: {token_key: "{{ (__decoy_image_seed ~ '/honeytokens') | hash('sha256') }}"}
    dest: /etc/honeyfarm/conf.d/honeytokens.yml
    mode: "0600"
  diff: false
  register: __decoy_image_key
