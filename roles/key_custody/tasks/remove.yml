---
- name: Turn everything off
  ansible.builtin.include_tasks: main.yml
  vars:
    __key_custody_overrides: {mode: "off", ssh: false, key_host: false}
