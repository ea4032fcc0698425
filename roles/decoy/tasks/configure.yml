---
- name: Add this farm's invented data
  ansible.builtin.import_role:
    name: honeyfarm.deploy.decoy_image
    tasks_from: site
  vars:
    decoy_image_public_paths: "{{ decoy_public_paths }}"

- name: Replace the idle decoys if their files changed
  ansible.builtin.debug:
    msg: The decoys' files {{ 'changed' if renewed else 'are as they were' }}.
  vars:
    renewed: "{{ __decoy_image_layer is changed or __decoy_image_key is changed }}"
  changed_when: renewed
  notify: Renew decoys

- name: Write the pool's size and limits
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.template', 'decoy.yml.j2') }}"
    dest: /etc/honeyfarm/conf.d/decoy.yml
    mode: "0644"
  notify: Renew decoys
