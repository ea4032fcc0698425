---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

- name: Report what would be ordered
  ansible.builtin.debug:
    msg: "{{ __acme_checked.value | map(attribute='names') }}"
  changed_when: true
  when: ansible_check_mode and __acme_checked.value | length > 0

- name: Order each certificate that is due
  ansible.builtin.include_tasks: order.yml
  loop: "{{ [] if ansible_check_mode else __acme_checked.value }}"
  loop_control:
    loop_var: __acme_item
    label: "{{ __acme_item.path }}"
