---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

- name: Keep the settings
  ansible.builtin.set_fact:
    __key_custody: "{{ __key_custody_checked.value }}"

- name: Look for an earlier key custody
  ansible.builtin.stat:
    path: /etc/honeyfarm/keys
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: __key_custody_earlier
  when: not __key_custody_wanted

- name: Put the keys where they belong
  ansible.builtin.include_tasks: apply.yml
  when: __key_custody_wanted or __key_custody_earlier.stat.exists | default(false)
