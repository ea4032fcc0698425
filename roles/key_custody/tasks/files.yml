---
# The caller sets __key_custody_pems and __key_custody_handler, as for the role certificates.
- name: Set up key custody
  ansible.builtin.include_tasks: main.yml
  vars:
    __key_custody_overrides: {has_certificates: true}
  when: __key_custody_node is not defined

- name: Write the files
  ansible.builtin.import_tasks: write.yml

- name: Have the server read them
  ansible.builtin.debug:
    msg: The certificates have changed.
  changed_when: true
  notify: "{{ __key_custody_handler }}"
  when: __key_custody_written is changed or __key_custody_written.needs_restart

- name: Restart the servers that have held a key, one node at a time
  ansible.builtin.include_tasks: restart.yml
  when: __key_custody_written.needs_restart

- name: Name the files that stay out of custody
  ansible.builtin.debug:
    msg: "The server still reads the key in {{ outside | join(', ') }}. Give it in the inventory to take it into custody."
  vars:
    outside: "{{ __key_custody_pems | rejectattr('pem') | map(attribute='path') | difference(__key_custody_plan.value.files) }}"
  when: outside | length > 0
