---
- name: Make a new system beside the one in use
  ansible.builtin.import_tasks: install.yml
  vars:
    __decoy_image_system: next

- name: Put it in use
  when: not ansible_check_mode
  block:
    - name: Exchange the two
      ansible.builtin.command:
        argv: [mv, --exchange, --no-target-directory, "{{ __decoy_image_dir }}/next", "{{ __decoy_image_dir }}/base"]
      changed_when: true

    - name: End the decoys that run on the old one
      ansible.builtin.systemd_service:
        name: honeyfarm-agent
        state: restarted

    - name: Remove the old one
      ansible.builtin.file:
        path: "{{ __decoy_image_dir }}/next"
        state: absent
